"""Print the jar list for `kgcomplete/graph/local/neo4j-VERSION.txt`. Usage: VERSION"""

import hashlib
import sys

import jgo

for jar in jgo.resolve(f"org.neo4j:neo4j:{sys.argv[1]}"):
    if jar.packaging == "jar":
        checksum = hashlib.sha256(jar.resolve().read_bytes()).hexdigest()
        print(f"{jar.groupId}:{jar.artifactId}:{jar.version}:{jar.classifier or ''} {checksum}")

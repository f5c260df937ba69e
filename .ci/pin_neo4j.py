"""Print the jar list for `kgcomplete/graph/neo4j-jars.txt`, after a change of `jars.VERSION`."""

import hashlib

import jgo

from kgcomplete.graph.jars import VERSION

for jar in jgo.resolve(f"org.neo4j:neo4j:{VERSION}"):
    if jar.packaging == "jar":
        checksum = hashlib.sha256(jar.resolve().read_bytes()).hexdigest()
        print(f"{jar.groupId}:{jar.artifactId}:{jar.version}:{jar.classifier or ''} {checksum}")

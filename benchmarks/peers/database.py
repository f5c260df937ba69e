"""Export and write, each beside the plain Cypher that does the least of the same job."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import neo4j
import numpy as np
from ours import fastest

import kgcomplete
from kgcomplete.curation.stored import row_of
from kgcomplete.curation.write import write
from kgcomplete.data.terms import node_term
from kgcomplete.graph import lease
from kgcomplete.graph.database import Database
from kgcomplete.graph.read.export import export
from kgcomplete.progress import chunks
from kgcomplete.suggesting.kinds import Fact
from kgcomplete.suggesting.queue import Queue

sys.path.append(str(Path(__file__).parent.parent))
from generated import plain, serving

RELATIONSHIPS, SUGGESTIONS = 1_000_000, 100_000
PLAIN_READ = """MATCH (a)-[r]->(b)
RETURN a.id AS head, type(r) AS relation, b.id AS tail, r.since AS since, r.source AS source"""
PLAIN_WRITE = """UNWIND $rows AS row
MATCH (a:Node {id: row.head}) MATCH (b:Node {id: row.tail})
CREATE (a)-[s:PLAIN]->(b) SET s = row.stored"""
REASON = "Node 1 — r1 → Node 2; Node 2 — r2 → Node 3. In a sample, this held 95 of 102 times (93%)."


def suggestions(count, seed):
    pairs = np.random.default_rng(seed).integers(RELATIONSHIPS // 10, size=(count, 2)).tolist()
    for head, tail in pairs:
        ends = {"head": node_term("Node", {"id": head}), "tail": node_term("Node", {"id": tail})}
        names = {"head_name": f"Node {head}", "tail_name": f"Node {tail}"}
        text, confidence = " — r1 → ".join(names.values()), head / RELATIONSHIPS * 10
        fact = Fact(
            text=text, confidence=confidence, relation="R1", reasons=[REASON], **ends, **names
        )
        yield head, tail, fact.with_id()


def exporting(driver):
    def plainly():
        driver.execute_query(PLAIN_READ, result_transformer_=neo4j.Result.to_df)

    return fastest(lambda: export(Database(driver)), 3), fastest(plainly, 3)


def writing(driver):
    """Both store the same properties. The medians of three rounds, after one to warm the server."""
    graph, ours, theirs = Database(driver), [], []
    for seed, count in enumerate([SUGGESTIONS // 10, *[SUGGESTIONS] * 3]):
        kgcomplete.purge(driver)
        made = list(suggestions(count, seed))
        rows = [{"head": h, "tail": t, "stored": row_of(s, "m", "r")["stored"]} for h, t, s in made]
        started = time.perf_counter()
        for part in chunks(count, 1000):
            driver.execute_query(PLAIN_WRITE, rows=rows[part])
        theirs.append(time.perf_counter() - started)
        graph.command("MATCH ()-[s:PLAIN]->() CALL (s) { DELETE s } IN TRANSACTIONS")
        started = time.perf_counter()
        with lease.held(graph, "benchmark"):
            write(graph, Queue([s for *_, s in made], ["R1"], "m", f"r{count}", ""), "SUGGESTED")
        ours.append(time.perf_counter() - started)
    return np.median(ours[1:]), np.median(theirs[1:])


def measure():
    with TemporaryDirectory() as home, serving(Path(home), plain(RELATIONSHIPS)) as (driver, _):
        return {"export": exporting(driver), "write": writing(driver)}

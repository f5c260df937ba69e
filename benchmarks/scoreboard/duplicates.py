"""Duplicates that a bare `sync` finds, with only its limit raised, and Splink's beside them."""

import gzip
import time
from contextlib import nullcontext
from pathlib import Path

import click
from graphs import Graph
from people import people
from run import SETTINGS, server, synced

from kgcomplete.learn.runtime import Runtime
from kgcomplete.schema.shape import shape
from kgcomplete.suggesting.nodes.compose import suggest

LABELLED = ("abt-buy", "dblp-acm", "citations")


def read(folder, name):
    """A graph and its true pairs of ids, or None. `people-N` is generated, with N people."""
    if name.startswith("people-"):
        graph, pairs = people(int(name.removeprefix("people-")), seed=1)
        return graph, {frozenset(map(str, pair)) for pair in pairs}
    graph, truth = Graph.read(folder / name / "graph.jsonl.gz"), folder / name / "duplicates.tsv.gz"
    if not truth.exists():
        return graph, None
    with gzip.open(truth, "rt", encoding="utf-8") as file:
        return graph, {frozenset(line.split()) for line in file}


def without_server(graph):
    """Only the work on nodes is timed."""
    source, ids = graph.as_exported()
    snapshot, started = shape(source, SETTINGS)[0], time.perf_counter()
    del source
    return suggest(snapshot, SETTINGS, Runtime()), ids, started


def marks(found, truth):
    right = len(found & truth)
    f1 = 2 * right / (len(found) + len(truth))
    return f"{right:,} right of {len(found):,}, where {len(truth):,} are true: F1 {f1:.3f}"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--server/--no-server", "is_live", default=True, help="Whether to run on Neo4j.")
@click.option("--splink", is_flag=True, help="Also run Splink, which must be installed.")
def main(folder, names, is_live, splink):
    for name in names or LABELLED:
        graph, truth = read(folder, name)
        with server() if is_live else nullcontext() as live:
            started = time.perf_counter()
            if live:
                queue, ids = synced(graph, *live)
            else:
                queue, ids, started = without_server(graph)
            seconds = time.perf_counter() - started
        own = [each for each in queue.suggestions if each.kind == "duplicate"]
        promised = sum(each.confidence for each in own)
        print(f"\n{name}: {len(own):,} pairs, promising {promised:,.0f}, in {seconds:.1f} s")
        if truth is None:
            for each in sorted(own, key=lambda each: -each.confidence)[:20]:
                print(f"  {each.confidence:.2f} {each.text}")
            continue
        print(" ", marks({frozenset((str(ids[x.head]), str(ids[x.tail]))) for x in own}, truth))
        if splink:
            from splink_peer import predictions

            started = time.perf_counter()
            at_cut = predictions(name, graph)
            print(f"  Splink, in {time.perf_counter() - started:.1f} s")
            print("    at 0.5:", marks(at_cut[0.5], truth))
            best = max(at_cut, key=lambda x: len(at_cut[x] & truth) / (len(at_cut[x]) + len(truth)))
            print(f"    at its best cut, {best}:", marks(at_cut[best], truth), flush=True)


if __name__ == "__main__":
    main()

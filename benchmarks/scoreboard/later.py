"""What a graph's curators added in later releases: links between its nodes, and whole new nodes."""

import gzip
import sys
from pathlib import Path

import click
import numpy as np
from graphs import Graph
from marking import Marker
from run import SETTINGS, shown

from kgcomplete.config.settings import Settings
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.statements import Statements
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.runtime import Runtime
from kgcomplete.schema.shape import shape
from kgcomplete.suggesting import backtest, compose

TOP = Settings(limit=1000, min_confidence=0)


def trained_on(graph, seed):
    source, ids = graph.as_exported()
    return backtest.train(shape(source, SETTINGS)[0], SETTINGS, Runtime(seed)), ids


def later_links(folder, seed):
    trained, ids = trained_on(Graph.read(folder / "graph.jsonl.gz"), seed)
    with gzip.open(folder / "later.tsv.gz", "rt") as file:
        later = {tuple(line.split()) for line in file}
    facts = [s for s in compose.suggest(trained, TOP, "later").suggestions if s.kind == "fact"]
    added = sum((ids[s.head], s.relation, ids[s.tail]) in later for s in facts)
    sure = [s.confidence for s in facts if s.confidence >= SETTINGS.min_confidence]
    print(
        f"Of the top {len(facts):,}, {added} were added later. "
        f"By default {len(sure)} are written, promising {sum(sure):.0f}."
    )


def new_nodes(folder, seed):
    """The next release's new nodes join the graph with their properties, and no links."""
    graph, later = Graph.read(folder / "graph.jsonl.gz"), Graph.read(folder / "next.jsonl.gz")
    old = {node["id"] for node in graph.nodes}
    new = {node["id"] for node in later.nodes} - old
    graph.nodes += [node for node in later.nodes if node["id"] in new]
    links = [link for link in later.links if {link["start"], link["end"]} & new]
    for link in links:
        graph.withheld[link["label"]].add((link["start"], link["end"]))
    trained, ids = trained_on(graph, seed)
    model, vocab = trained.model, trained.model.snapshot.vocabulary
    number = {id: vocab.entity_numbers[term] for term, id in ids.items()}
    triples = [
        (number[x["start"]], vocab.predicate_numbers[x["label"]], number[x["end"]]) for x in links
    ]
    queries = Queries.every(real := Statements.build(triples))
    known = KnownAnswers(Statements.concat([model.snapshot.facts, real]))
    reciprocals = 1 / filtered_ranks(model.score, queries, known, vocab.n_entities)
    is_from_new = np.isin(queries.other_ends().answers, [number[id] for id in new])
    print(
        f"{len(new)} new nodes with {len(links):,} links. MRR {reciprocals.mean():.3f}: "
        f"{reciprocals[is_from_new].mean():.3f} asked from the new node, "
        f"{reciprocals[~is_from_new].mean():.3f} from an old one."
    )
    print(shown(Marker(graph, ids).table(compose.suggest(trained, SETTINGS, "new").suggestions)))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("what", type=click.Choice(["links", "nodes"]))
@click.option("--seed", "seeds", type=int, multiple=True, default=[0], show_default=True)
def main(folder, what, seeds):
    for seed in seeds:
        (later_links if what == "links" else new_nodes)(folder, seed)
        sys.stdout.flush()


if __name__ == "__main__":
    main()

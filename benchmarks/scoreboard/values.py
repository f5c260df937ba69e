"""Node properties and labels on public benchmarks: Cora, FB15k-237's numbers and CoDEx-M's types.

The node kinds run on what an export would read, with no server and no link model.
"""

import gzip
import random
import time
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from graphs import Graph
from marking import Marker
from run import shown

from kgcomplete import Gap, Settings
from kgcomplete.learn.runtime import Runtime
from kgcomplete.schema.shape import shape
from kgcomplete.suggesting.nodes.compose import suggest
from kgcomplete.suggesting.nodes.index import Nodes
from kgcomplete.suggesting.nodes.slots import slots_of
from kgcomplete.suggesting.values.amounts import AmountPredictor

PARTS = ("train", "valid", "test")
NUMBERS = ("date_of_birth", "date_of_death", "initial_release_date", "latitude", "longitude")


def rows(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [line.rstrip("\n").split("\t") for line in file]


def of_triples(folder, properties, labels):
    triples = [row for part in PARTS for row in rows(folder / f"{part}.tsv.gz")]
    nodes = [
        {"id": id, "labels": ["Entity", *labels[id]], "properties": {"id": id, **properties[id]}}
        for id in sorted({id for head, _, tail in triples for id in (head, tail)})
    ]
    links = [
        {"id": id, "start": head, "label": type, "end": tail, "properties": {}}
        for id, (head, type, tail) in enumerate(triples)
    ]
    return Graph(nodes, links)


def suggested(graph, settings):
    source, ids = graph.as_exported()
    return suggest(shape(source, settings)[0], settings, Runtime()).suggestions, ids


def cora(data, part):
    """From its 140 standard labels, with `required = true` and no least confidence."""
    graph = Graph.read(data / "graphs/cora/graph.jsonl.gz")
    parts, topics = dict(rows(data / "graphs/cora/splits.tsv.gz")), {}
    for node in graph.nodes:
        if (own := parts[str(node["properties"]["id"])]) != "train":
            topic = node["properties"].pop("topic")
            topics |= {node["id"]: topic} if own == part else {}
    gaps = {"Paper": {"topic": Gap(required=True)}}
    found, ids = suggested(graph, Settings(limit=5000, min_confidence=0, gaps=gaps))
    own = [x for x in found if x.kind == "property" and ids[x.head] in topics]
    right = sum(x.key_and_value[1] == topics[ids[x.head]] for x in own)
    promised = sum(x.confidence for x in own)
    print(f"accuracy {right / len(topics):.3f}, promising {promised / len(topics):.3f}")


def numbers(data, part):
    """The best value for each held-out number, however wide its range."""
    folder, properties = data / "fb15k-237", defaultdict(dict)
    for id, key, number in rows(folder / "numbers-train.tsv.gz"):
        properties[id][key] = float(number)
    source, ids = of_triples(folder, properties, defaultdict(list)).as_exported()
    nodes = Nodes(shape(source, Settings())[0].nodes)
    row_of = {ids[term]: row for row, term in enumerate(nodes.vocabulary.terms)}
    held = [row for row in rows(folder / f"numbers-{part}.tsv.gz") if row[0] in row_of]
    for slot in slots_of(nodes, Settings()):
        if slot.name.endswith(NUMBERS):
            asked, true = np.array(
                [(row_of[id], float(x)) for id, k, x in held if k == slot.name]
            ).T
            predictor = AmountPredictor(slot, Runtime().rng(slot.title))
            found = predictor.estimates(asked.astype(int))
            best, low, high = map(nodes.positions, found[:3])
            covered = ((low <= true) & (true <= high))[found.is_telling].mean()
            print(
                f"{slot.name}: mean absolute error {np.abs(best - true).mean():.2f}; "
                f"{covered:.2f} in their range, promising {predictor.coverage:.2f}"
            )


def types(data, part):
    """A tenth of the pairs of an entity and a type is withheld."""
    rng, labels, withheld = random.Random(PARTS.index(part) - 1), defaultdict(list), set()
    for id, type in rows(data / "codex-m/types.tsv.gz"):
        withheld.add((id, type)) if rng.random() < 0.1 else labels[id].append(type)
    graph = of_triples(data / "codex-m", defaultdict(dict), labels)
    graph.withheld["Entity:label"] = withheld
    found, ids = suggested(graph, Settings(limit=20_000))
    print(shown(Marker(graph, ids).table(found)))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(["cora", "numbers", "types"]))
@click.option("--part", type=click.Choice(PARTS[1:]), default="test", show_default=True)
def main(data, names, part):
    for task in (cora, numbers, types):
        if task.__name__ in names or not names:
            print(f"\n{task.__name__}, on {part}")
            started = time.perf_counter()
            task(data, part)
            print(f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()

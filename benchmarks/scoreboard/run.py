"""The scoreboard: a bare `sync`, with only its limit raised, on real graphs that lack a tenth."""

import sys
import time
from contextlib import nullcontext
from pathlib import Path

import click
import pandas as pd
from graphs import Graph
from marking import Marker, judged

import kgcomplete
from kgcomplete.config.settings import Settings
from kgcomplete.graph.database import Database
from kgcomplete.graph.identity import locate
from kgcomplete.io.state import State
from kgcomplete.learn.runtime import Runtime
from kgcomplete.schema.shape import shape
from kgcomplete.suggesting import backtest, compose
from kgcomplete.suggesting.queue import Queue

sys.path.append(str(Path(__file__).parents[1]))
from property_graphs import server

PROPERTIES = {
    "football": ["PLAYED.country", "PLAYED.tournament"],
    "attack": [],
    "pole": ["Location.postcode"],
    "stackoverflow": ["Answer.title"],
    "cora": ["Paper.topic"],
}
"""The graphs, each with the properties of which a share is withheld too."""
SETTINGS = Settings(limit=20_000)


def synced(graph, driver, scratch):
    """The queue with only the suggestions that reached the database, and the ids by term."""
    ids, state = graph.load(driver), State(scratch / "state")
    kgcomplete.sync(driver, SETTINGS, state=state.folder)
    queue, database = Queue.load(state.suggestions), Database(driver)
    written = {id for (id,) in database.read("MATCH ()-[s:SUGGESTED]->() RETURN s.id")}
    queue.suggestions[:] = [each for each in queue.suggestions if each.id in written]
    mentioned = (term for each in queue.suggestions for term in each.mentioned)
    screen = SETTINGS.privacy.parameters([], [])
    nodes = locate(database.read, mentioned, screen)
    return queue, {term: ids[element] for term, (element, *_) in nodes.items()}


def simulated(graph, only_nodes=False):
    source, ids = graph.as_exported()
    if only_nodes:
        return compose.suggest_for_nodes(shape(source, SETTINGS)[0], SETTINGS, Runtime(), ""), ids
    trained = backtest.train(shape(source, SETTINGS)[0], SETTINGS, Runtime())
    return compose.suggest(trained, SETTINGS, "scoreboard"), ids


def shown(table):
    if table.empty:
        return "Nothing was withheld, and nothing suggested."
    counts = dict.fromkeys(("withheld", "written", "right", "promised"), "{:,.0f}".format)
    return judged(table).to_string(formatters=counts, float_format="{:.3f}".format, na_rep="")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--split", "splits", type=int, multiple=True, default=[1, 2, 3], show_default=True)
@click.option("--share", default=0.1, show_default=True, help="What is withheld; 0 for nothing.")
@click.option("--server/--no-server", "is_live", default=True, help="Whether to run on Neo4j.")
@click.option("--notes", is_flag=True, help="Also print what each run says.")
@click.option("--only-nodes", is_flag=True, help="With no server, skip the link model.")
def main(folder, names, splits, share, is_live, notes, only_nodes):
    for name in names or PROPERTIES:
        whole, tables = Graph.read(folder / name / "graph.jsonl.gz"), []
        for split in splits if share else splits[:1]:
            graph = whole.without(share, PROPERTIES.get(name, []), split)
            with server() if is_live else nullcontext() as live:
                started = time.perf_counter()
                queue, ids = synced(graph, *live) if live else simulated(graph, only_nodes)
                print(f"\n{name}, split {split}: {time.perf_counter() - started:.0f} s")
            tables.append(Marker(graph, ids).table(queue.suggestions))
            print(*queue.notes * notes, shown(tables[-1]), sep="\n", flush=True)
        if len(tables) > 1:
            together = pd.concat(tables).groupby(level=0).sum()
            print(f"\n{name}, all splits", shown(together), sep="\n", flush=True)


if __name__ == "__main__":
    main()

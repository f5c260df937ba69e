import pytest

from kgcomplete import Settings
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.data.terms import node_term
from kgcomplete.data.vocabulary import PROPERTY
from kgcomplete.learn.runtime import Runtime
from kgcomplete.schema.shape import shape
from kgcomplete.suggesting.nodes import compose


@pytest.fixture(scope="session")
def shaped():
    """Makes a snapshot from nodes, each an id with its labels and properties, and links."""

    def make(nodes, links=(), **settings):
        builder, numbers, keys = SnapshotBuilder(), {}, {}
        for id, (labels, properties) in nodes.items():
            first, *others = labels.split(":")
            keys[first], own = ["id"], tuple(sorted([first, *others]))
            numbers[id] = builder.entity(node_term(first, {"id": id}), str(id), own)
            for key, held in {"id": id, **properties}.items():
                builder.predicate_names[PROPERTY + key] = key
                for item in held if isinstance(held, list) else [held] * (held is not None):
                    builder.add("attributes", numbers[id], PROPERTY + key, builder.value(item))
        for head, type, tail in links:
            builder.add("facts", numbers[head], type, numbers[tail])
        names = sorted({key for _, properties in nodes.values() for key in properties})
        return shape(SourceGraph(builder.snapshot(), keys, properties=names), Settings(**settings))[
            0
        ]

    return make


@pytest.fixture(scope="session")
def on_nodes(shaped):
    """What is suggested about the nodes of such a graph."""

    def suggest(nodes, links=(), **settings):
        return compose.suggest(shaped(nodes, links, **settings), Settings(**settings), Runtime())

    return suggest

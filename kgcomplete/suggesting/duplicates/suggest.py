"""Duplicates as suggestions."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from kgcomplete.config.settings import Settings
from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints, Mask, among, find, mix, runs
from kgcomplete.data.feedback import Feedback
from kgcomplete.data.node_graph import LEAST_NODES
from kgcomplete.data.same_as import SAME_AS
from kgcomplete.suggesting.duplicates import reasons
from kgcomplete.suggesting.duplicates.comparison import Comparison
from kgcomplete.suggesting.duplicates.finder import Finder, Known, Pairs
from kgcomplete.suggesting.duplicates.records import Records
from kgcomplete.suggesting.kinds import Duplicate
from kgcomplete.suggesting.nodes.index import NONE, Nodes, Population


def searched(nodes: Nodes, settings: Settings) -> Iterator[Records]:
    """The populations that are searched. `nodes` must keep doubles apart."""
    closed = [x for x, own in settings.labels.items() if not (own.complete and own.duplicates)]
    closed += [name for name, own in nodes.graph.labels.items() if own.is_statement]
    is_open = ~nodes.vocabulary.labelled(closed)
    for whole in nodes.by_widest_label():
        population = Population(nodes, whole.label, whole.members[is_open[whole.members]])
        if len(population) >= LEAST_NODES and (records := Records(population)).name:
            yield records


def known_pairs(population: Population, feedback: Sequence[Feedback]) -> list[Known]:
    """What the graph and its curators have said. An acceptance counts while its `SAME_AS` does."""
    graph, members = population.nodes.graph, population.members
    same = graph.representatives
    pairs = [(one, other, False) for one, other in graph.unlike.tolist()]
    joined = members[same[members] != members]
    pairs += [(node, int(same[node]), False) for node in joined.tolist()]
    named = [(x.node, x.answer, False) for x in graph.decided if x.kind == Duplicate.kind]
    named += [(x.head, x.answer, True) for x in feedback if x.kind == Duplicate.kind]
    for one, other, teaches in named:
        number = graph.vocabulary.entity_numbers
        pairs += [(number[one], number[other], teaches)] if number.keys() >= {one, other} else []
    rows = find(members, np.array([pair[:2] for pair in pairs], np.int64).reshape(-1, 2)).tolist()
    return [
        Known(first, second, bool(same[one] == same[other]), teaches)
        for (first, second), (one, other, teaches) in zip(rows, pairs, strict=True)
        if NONE not in (first, second) and first != second
    ]


def placeable(finder: Finder, pairs: Pairs) -> Pairs:
    """Nodes that are exactly alike are told apart only by their order, which a reload changes.

    So what is said of one must hold for all: it is no surer than that they are the same.
    """
    population = finder.records.population
    node_terms = map(population.nodes.vocabulary.terms.__getitem__, population.members.tolist())
    twins = {row: x.rpartition(",")[0] for row, x in enumerate(node_terms) if terms.is_ambiguous(x)}
    if not twins:
        return pairs
    rows, sets = np.array(list(twins)), np.unique(list(twins.values()), return_inverse=True)[1]
    things = population.nodes.graph.representatives[population.members]
    keys, most = mix(things[pairs.firsts]) + mix(things[pairs.seconds]), np.ones(len(population))
    order = np.argsort(keys)
    for _, at in runs(sets):
        own = things[rows[at]]
        found = find(keys[order], mix(own[:1]) + mix(own[1:]))
        chances = np.append(pairs.chances[order[: len(pairs.chances)]], 0)[found]
        most[rows[at]] = np.where(own[1:] == own[0], 1, chances).min(initial=1)
    ceilings = np.minimum(most[pairs.firsts], most[pairs.seconds])
    return pairs._replace(chances=np.minimum(pairs.chances, ceilings)).take(ceilings > 0)


def is_spanning(pairs: Pairs, size: int) -> Mask:
    """The fewest pairs that join each group. Accepting those makes the rest needless."""
    ends = pairs.firsts.astype(np.int32), pairs.seconds.astype(np.int32)
    tree = minimum_spanning_tree(sparse.csr_array((2 - pairs.chances, ends), (size, size))).tocoo()
    low, high = np.sort([tree.row, tree.col], axis=0).astype(np.int64)
    return among(pairs.firsts << 32 | pairs.seconds, low << 32 | high)


def suggestions(finder: Finder, pairs: Pairs) -> Iterator[Duplicate]:
    population = finder.records.population
    vocabulary, comparison = population.nodes.vocabulary, Comparison(finder.records, *pairs[:2])
    ends: list[Ints] = [population.members[rows] for rows in pairs[:2]]
    whys = reasons.explain(comparison, finder.sources) if len(pairs.chances) else ()
    for head, tail, chance, why in zip(*ends, pairs.chances.tolist(), whys, strict=True):
        own = Duplicate(
            text="",
            confidence=round(chance, 6),
            first_confidence=round(chance, 6),
            basis="verdicts" if finder.is_taught else "estimated",
            head=vocabulary.terms[head],
            relation=SAME_AS,
            tail=vocabulary.terms[tail],
            head_name=vocabulary.names[head],
            tail_name=vocabulary.names[tail],
            label=population.label,
            keys=[],
            reasons=[each.text for each in why],
            evidence=[link for each in why for link in each.cited],
        )
        yield own.worded(vocabulary.distinct_names[head], vocabulary.distinct_names[tail]).with_id()

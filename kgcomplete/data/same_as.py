"""`SAME_AS`: the relationship that says that two nodes are one thing."""

import re

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kgcomplete.data.arrays import Ints, Mask, among, run_starts
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary

SAME_AS = "SAME_AS"
_SPELLINGS = re.compile(r"(owl(__|:))?same_?as", re.IGNORECASE)


def says_same(statements: Statements, vocabulary: Vocabulary) -> Mask:
    types = vocabulary.numbers_of(filter(_SPELLINGS.fullmatch, vocabulary.predicates))
    return among(statements.relations, types) & ~vocabulary.is_value[statements.tails]


def components(firsts: Ints, seconds: Ints, size: int) -> Ints:
    """For each of `size` nodes, a number that it shares with all that these pairs join it to."""
    pairs = sparse.coo_array((np.ones(len(firsts), bool), (firsts, seconds)), shape=(size, size))
    return np.asarray(connected_components(pairs, directed=False)[1])


def representatives(same: Statements, facts: Statements, size: int) -> Ints:
    """For each entity, the one with the most statements among those that are the same as it."""
    if not len(same):
        return np.arange(size, dtype=np.int32)
    groups = components(same.heads, same.tails, size)
    order = np.lexsort((-np.bincount(facts.entities, minlength=size), groups))
    return np.asarray(order[run_starts(groups[order])][groups], np.int32)

"""Candidate values for nodes, each with what speaks for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import Ridge

from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, find, rank_within
from kgcomplete.data.node_graph import PARTIAL
from kgcomplete.suggesting.nodes.slots import Slot
from kgcomplete.suggesting.nodes.traits import Matrix, Sort
from kgcomplete.suggesting.values.copies import Copies
from kgcomplete.suggesting.values.embedding import embedding_of, traits_with_words
from kgcomplete.suggesting.values.votes import Votes, by_sort, channels_of

_CANDIDATES, _ITEMS = 5, 10  # For each node from each source: of one value, and of a list's items.
_CLASSES, _LEAST_CLASS = 48, 4  # The commonest values, which the linear models tell apart.
_MOST_FITTED, _RIDGE = 30_000, 1.0
_FEW, _SELF_TRAININGS, _GUESS_WEIGHT, _SHARPNESS = 0.25, 3, 0.1, 8
_SPREADS, _KEPT_ON = 8, 0.8  # Of label spreading: the steps, and the share that moves in each.
_FLOOR = 0.01


@dataclass(frozen=True)
class Candidates:
    """Rows of a question's number, a value and its features, in order of question."""

    questions: Ints
    values: Ints
    features: Floats

    @classmethod
    def concat(cls, parts: list[Self]) -> Self:
        names = ("questions", "values", "features")
        return cls(*(np.concatenate([getattr(each, name) for each in parts]) for name in names))

    def take(self, rows: Ints | Mask) -> Candidates:
        return Candidates(self.questions[rows], self.values[rows], self.features[rows])


class _Ridge(NamedTuple):
    weights: Floats
    bias: Floats

    @classmethod
    def fit(cls, inputs: Floats, targets: Floats, weights: Floats | None = None) -> _Ridge:
        fitted = Ridge(_RIDGE, solver="cholesky").fit(inputs, targets, weights)
        return cls(fitted.coef_.T, fitted.intercept_)

    def scores(self, inputs: Floats) -> Floats:
        return np.asarray(inputs @ self.weights + self.bias)


class Evidence:
    """All that does not depend on which of a slot's values are hidden.

    Attributes:
        classes: The values that the slot's nodes hold, in order.
        answers: A row for each node, with a 1 for each class that it holds.
    """

    def __init__(self, slot: Slot, rng: np.random.Generator) -> None:
        self.slot, self.copies, population = slot, Copies(slot, rng), slot.population
        is_whole = np.ones(len(slot.values), bool)
        if not slot.is_labels:
            is_whole = population.nodes.values.forms[slot.values] != PARTIAL
        self.classes, columns = np.unique(slot.values[is_whole], return_inverse=True)
        cells = np.ones(len(columns), np.float32), (slot.rows[is_whole], columns)
        self.answers = sparse.csr_array(cells, shape=(len(population), len(self.classes)))
        sizes = np.bincount(columns)
        common = np.argsort(-sizes, kind="stable")[:_CLASSES]
        # The embedding holds the words of a text, and so would give that away.
        self.common = common[sizes[common] >= _LEAST_CLASS][: _CLASSES * slot.own.is_category]
        self.repeats = bool(sizes.max(initial=0) > 1)
        self.order = rng.permutation(len(population))

    @cached_property
    def traits(self) -> Matrix:
        every = traits_with_words(self.slot.population)
        return every.only((every.keys != self.slot.key) & ~every.are(Sort.FROM) & self.repeats)

    @cached_property
    def holders(self) -> Matrix:
        return self.traits.matrix.T.tocsr()

    @cached_property
    def inputs(self) -> list[Floats]:
        """What each linear model reads."""
        if len(self.common) < 2:
            return []
        embedding, traits = embedding_of(self.slot.population), self.traits
        sizes = np.diff(self.holders.indptr) * traits.are(Sort.VALUE, Sort.NEAR, Sort.LABEL)
        common = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), 64)]
        own = np.hstack([embedding.own, traits.matrix[:, common].toarray() / 2])
        return [each for each in (own, embedding.around) if each is not None and each.size]


class Fitted:
    """The evidence with some nodes' values hidden."""

    def __init__(self, evidence: Evidence, hidden: Mask) -> None:
        self.evidence, self.hidden = evidence, hidden
        self.answers = (sparse.diags_array((~hidden).astype(np.float32)) @ evidence.answers).tocsr()
        self.answers.eliminate_zeros()
        is_known = np.diff(self.answers.indptr) > 0
        self.known = evidence.order[is_known[evidence.order]]
        self.shares = self.answers.sum(axis=0) / max(len(self.known), 1)
        self.votes = Votes(evidence.holders, self.answers, channels_of(evidence.traits))

    @cached_property
    def item_votes(self) -> Votes:
        """Those of a list's other items."""
        return Votes(self.answers.T, self.answers, np.zeros(self.answers.shape[1], np.int64))

    @cached_property
    def _ridges(self) -> list[_Ridge]:
        rows = self.known[:_MOST_FITTED]
        targets = self.answers[rows][:, self.evidence.common].toarray()
        ridges = [_Ridge.fit(each[rows], targets) for each in self.evidence.inputs]
        is_sample = len(self.known) < _FEW * len(self.hidden) and not self.evidence.slot.own.is_list
        if ridges and is_sample:
            ridges[-1] = self._self_trained(ridges[-1], self.evidence.inputs[-1], rows, targets)
        return ridges

    def _self_trained(self, ridge: _Ridge, inputs: Floats, rows: Ints, targets: Floats) -> _Ridge:
        """Where few nodes have a value, the others join in with what is predicted for them."""
        order = self.evidence.order
        others = inputs[order[~among(order, self.known)][:_MOST_FITTED]]
        both = np.concatenate([inputs[rows], others])
        weights = np.repeat([1, _GUESS_WEIGHT], [len(rows), len(others)])
        for _ in range(_SELF_TRAININGS):
            guesses = softmax(_SHARPNESS * ridge.scores(others), axis=1)
            ridge = _Ridge.fit(both, np.concatenate([targets, guesses]), weights)
        return ridge

    @cached_property
    def _spread(self) -> Floats | None:
        """Label spreading over the links within the population."""
        if len(self.evidence.common) < 2:
            return None
        if (adjacency := embedding_of(self.evidence.slot.population).adjacency) is None:
            return None
        spread = start = self.answers[:, self.evidence.common].toarray()
        for _ in range(_SPREADS):
            spread = _KEPT_ON * (adjacency @ spread) + (1 - _KEPT_ON) * start
        return np.asarray(spread / (spread.sum(1, keepdims=True) + 1e-3))

    def class_scores(self, rows: Ints) -> Iterator[Floats]:
        """Each model's score for each of the common classes."""
        for inputs, ridge in zip(self.evidence.inputs, self._ridges, strict=True):
            yield ridge.scores(inputs[rows])
        if self._spread is not None:
            yield self._spread[rows]

    def candidates(self, rows: Ints, items: Matrix | None = None) -> Candidates:
        """A question for each of these rows. `items` has what each holds already, in a list."""
        evidence, own = self.evidence, self.evidence.traits.matrix[rows]
        sorts = [sort for sort in by_sort(evidence.traits) if sort.any()]
        votes = [self.votes.of(own.multiply(sort).tocsr()) for sort in sorts]
        votes += [] if items is None else [self.item_votes.of(items)]
        scores = list(self.class_scores(rows))
        copied = list(evidence.copies.votes(rows, self.hidden))

        nominated = [owners << 32 | values for owners, values, _, _ in copied]
        ballots = [reduce(add, tables).tocoo() for tables in zip(*votes, strict=True)]
        if scores:
            dense = sparse.coo_array(np.mean(scores, axis=0).clip(0))
            ballots.append(
                sparse.coo_array(
                    (dense.data, (dense.row, evidence.common[dense.col])),
                    shape=(len(rows), len(evidence.classes)),
                )
            )
        for ballot in ballots:
            if items is not None:
                ballot = (ballot - ballot.multiply(items)).tocoo()
            order = np.argsort(-ballot.data, kind="stable")[: np.count_nonzero(ballot.data > 0)]
            most = _ITEMS if evidence.slot.own.is_list else _CANDIDATES
            best = order[rank_within(ballot.row[order]) < most]
            nominated.append(
                ballot.row[best].astype(np.int64) << 32 | evidence.classes[ballot.col[best]]
            )
        pairs = distinct(np.concatenate([np.zeros(0, np.int64), *nominated]))
        questions, values = pairs >> 32, pairs & 0xFFFFFFFF
        classes = find(evidence.classes, values)

        def at_pairs(table: Matrix) -> Floats:
            if not len(pairs) or not table.shape[1]:
                return np.zeros(len(pairs))
            return np.asarray(table.tocsr()[questions, classes.clip(0)] * (classes >= 0))

        chances, sources = np.zeros((2, len(pairs)))
        for owners, given, chance, count in copied:
            at = pairs.searchsorted(owners << 32 | given)
            chances[at], sources[at] = np.maximum(chances[at], chance), sources[at] + count
        shares = [chances, *(at_pairs(table) for each in votes for table in each)]
        column = np.full(len(evidence.classes) + 1, -1)
        column[evidence.common] = np.arange(len(evidence.common))
        is_common = column[classes] >= 0
        shares += [each[questions, column[classes]].clip(0, 1) * is_common for each in scores]
        prior = np.append(self.shares, 0)[classes]
        columns = [np.log(prior + 1e-4), prior, is_common, np.log1p(sources)]
        columns.append(-np.log(1 + _FLOOR / 10 - chances))
        columns += [form for share in shares for form in (3 * share, np.log1p(share / _FLOOR) / 2)]
        found = Candidates(questions, values, np.column_stack(columns).astype(np.float32))
        return found if items is None else found.take(at_pairs(items) == 0)

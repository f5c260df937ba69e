"""Confidence as corrected by people's verdicts, for each relation and each qualifier key alone.

The log odds get a slope, a shift for the whole relation or key, and a shift for each node within
that. Priors keep all of them small until verdicts bear them out. So a rejection is a negative
example: it counts most against other suggestions with the same end.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from kgcomplete.data.arrays import Floats, Hashes, distinct, find, hash_texts, mix
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.snapshot import Feedback
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.learn.rates import Matrix, tally
from kgcomplete.suggesting.candidates import Candidates
from kgcomplete.suggesting.kinds import KINDS

LEAST = 8
"""The whole moves only after this many verdicts, both ways. A few picked by hand are no sample."""
_SLOPE, _WHOLE_SHIFT, _NODE_SHIFT = 0.5, 2.0, 0.5
"""The standard deviations of the priors."""
_EDGE = 1e-3  # Keeps log odds finite.


class Recalibration:
    def __init__(self, feedback: Sequence[Feedback]) -> None:
        self.count, grouped = len(feedback), defaultdict(list)
        for each in feedback:
            grouped[each.kind, each.name].append(each)
        self._corrections = {group: _Correction(own) for group, own in grouped.items()}

    def of(self, vocab: Vocabulary, found: Candidates, confidence: Floats) -> Floats:
        corrected, statements, hashes = confidence.copy(), found.statements, vocab.entity_hashes
        for (kind, name), correction in self._corrections.items():
            is_own = predicate_of(found.asked) == vocab.predicate_numbers.get(name, -1)
            is_own &= KINDS[kind].is_target(found.asked)
            rows = np.flatnonzero(is_own & (confidence > _EDGE))
            ends = hashes[statements.heads[rows]], hashes[KINDS[kind].answers(statements)[rows]]
            corrected[rows] = correction.of(_nodes(*ends), confidence[rows])
        return corrected


class _Correction:
    """A logistic regression on one relation's or key's verdicts."""

    def __init__(self, feedback: Sequence[Feedback]) -> None:
        labels = np.array([each.accepted for each in feedback], bool)
        self._is_sample = len(feedback) >= LEAST and 0 < labels.mean() < 1
        nodes = _nodes(hash_texts(j.head for j in feedback), hash_texts(j.answer for j in feedback))
        self._known = distinct(nodes)
        odds = _odds(np.array([each.confidence for each in feedback]))
        terms, signs = self._terms(nodes, odds), np.where(labels, 1, -1)

        def loss(weights: Floats) -> tuple[float, Floats]:
            margins = signs * (odds + terms @ weights)
            value = weights @ weights / 2 - log_expit(margins).sum()
            return value, weights - terms.T @ (signs * expit(-margins))

        self._weights = minimize(loss, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x

    def _terms(self, nodes: Hashes, odds: Floats) -> Matrix:
        columns = find(self._known, nodes)
        rows, ends = np.nonzero(columns >= 0)
        shifts = _NODE_SHIFT * tally(rows, columns[rows, ends], (len(odds), len(self._known)))
        whole = np.column_stack([np.full(len(odds), _WHOLE_SHIFT), _SLOPE * odds])
        return sparse.hstack([shifts, sparse.csr_array(whole * self._is_sample)], "csr")

    def of(self, nodes: Hashes, confidence: Floats) -> Floats:
        odds = _odds(confidence)
        return np.asarray(expit(odds + self._terms(nodes, odds) @ self._weights))


def _odds(confidence: Floats) -> Floats:
    return logit(confidence.clip(_EDGE, 1 - _EDGE))


def _nodes(heads: Hashes, answers: Hashes) -> Hashes:
    """A node has one shift as a head, and another as an answer."""
    return np.column_stack([mix(heads), mix(answers, 1)])

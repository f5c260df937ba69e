"""Confidence as corrected by verdicts and the track record, for each relation and key alone.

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

from kgcomplete.data.arrays import Floats, Hashes, Mask, distinct, find, mix
from kgcomplete.data.feedback import SETTLED, VERDICT, Feedback
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.terms import hashes_of
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.learn.rates import Matrix, tally
from kgcomplete.suggesting.candidates import Candidates
from kgcomplete.suggesting.kinds import statement_kinds

LEAST = 8
"""The whole moves only after this many verdicts, both ways. A few picked by hand are no sample."""
_SLOPE, _WHOLE_SHIFT, _NODE_SHIFT = 0.5, 2.0, 0.6
"""The standard deviations of the priors."""
_EDGE = 1e-3  # Keeps log odds finite.


class Recalibration:
    def __init__(self, feedback: Sequence[Feedback]) -> None:
        self.outcomes = sum(each.is_outcome for each in feedback)
        self.verdicts, grouped = len(feedback) - self.outcomes, defaultdict(list)
        for each in feedback:
            grouped[each.kind, each.name].append(each)
        self._corrections = {group: _Correction(own) for group, own in grouped.items()}

    def corrects(self, kind: str, name: str) -> bool:
        return (kind, name) in self._corrections

    def named(
        self, kind: str, name: str, heads: Hashes, answers: Hashes, confidence: Floats
    ) -> Floats:
        """For one target that it `corrects`, by the hashes of the terms."""
        return self._corrections[kind, name].of(_nodes(heads, answers), confidence)

    def of(self, vocab: Vocabulary, found: Candidates, confidence: Floats) -> Floats:
        corrected, statements, hashes = confidence.copy(), found.statements, vocab.entity_hashes
        for kind, name in self._corrections:
            is_own = predicate_of(found.asked) == vocab.predicate_numbers.get(name, -1)
            is_own &= statement_kinds()[kind].is_target(found.asked)
            rows = np.flatnonzero(is_own & (confidence > _EDGE))
            ends = (
                hashes[statements.heads[rows]],
                hashes[statement_kinds()[kind].answers(statements)[rows]],
            )
            corrected[rows] = self.named(kind, name, *ends, confidence[rows])
        return corrected


class _Correction:
    """A logistic regression on one relation's or key's verdicts."""

    def __init__(self, feedback: Sequence[Feedback]) -> None:
        labels = np.array([each.accepted for each in feedback], bool)
        is_sample = _samples(np.array([each.origin for each in feedback]), labels)
        heads, answers = [each.head for each in feedback], [each.answer for each in feedback]
        nodes = _nodes(hashes_of(heads), hashes_of(answers))
        self._known = distinct(nodes)
        odds = _odds(np.array([each.confidence for each in feedback]))
        terms, signs = self._terms(nodes, odds, is_sample), np.where(labels, 1, -1)

        def loss(weights: Floats) -> tuple[float, Floats]:
            margins = signs * (odds + terms @ weights)
            value = weights @ weights / 2 - log_expit(margins).sum()
            return value, weights - terms.T @ (signs * expit(-margins))

        self._weights = minimize(loss, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x

    def _terms(self, nodes: Hashes, odds: Floats, is_sample: Mask) -> Matrix:
        columns = find(self._known, nodes)
        rows, ends = np.nonzero(columns >= 0)
        shifts = _NODE_SHIFT * tally(rows, columns[rows, ends], (len(odds), len(self._known)))
        whole = np.column_stack([np.full(len(odds), _WHOLE_SHIFT), _SLOPE * odds])
        return sparse.hstack([shifts, sparse.csr_array(whole * is_sample[:, None])], "csr")

    def of(self, nodes: Hashes, confidence: Floats) -> Floats:
        odds = _odds(confidence)
        shifts = self._terms(nodes, odds, np.ones(len(odds), bool)) @ self._weights
        return np.where(shifts == 0, confidence, expit(odds + shifts))


def _samples(origins: np.ndarray, labels: Mask) -> Mask:
    """The feedback that speaks for its whole relation, and not only for its own nodes."""
    is_verdict, is_settled = origins == VERDICT, origins == SETTLED
    has_verdicts = is_verdict.sum() >= LEAST and 0 < labels[is_verdict].mean() < 1
    return np.asarray((is_verdict & has_verdicts) | (is_settled & (is_settled.sum() >= LEAST)))


def _odds(confidence: Floats) -> Floats:
    return logit(confidence.clip(_EDGE, 1 - _EDGE))


def _nodes(heads: Hashes, answers: Hashes) -> Hashes:
    """A node has one shift as a head, and another as an answer."""
    return np.column_stack([mix(heads), mix(answers, 1)])

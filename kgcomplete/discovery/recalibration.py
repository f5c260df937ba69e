"""Confidence as corrected by people's verdicts.

The log odds get a slope, and a shift for everything, for each kind, for each relation or key, and
for each node within that. Priors keep all of them small until verdicts bear them out. So a
rejection is a negative example: it counts most against other suggestions with the same end.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from kgcomplete.data.arrays import Floats, Hashes, distinct, find, hash_texts, mix
from kgcomplete.data.snapshot import Judged
from kgcomplete.data.statements import KEY, Statements
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.learn.rates import Matrix

LEAST = 20
"""Shared corrections need this many verdicts, both ways. A few picked by hand are no sample."""
_SLOPE = 1.2
_SHIFTS = np.array([4.0, 0.6, 0.5, 0.5, 0.5])
_SHARED = 3
_EDGE = 1e-3


class Recalibration:
    def __init__(self, judged: Sequence[Judged]) -> None:
        labels = np.array([each.accepted for each in judged], bool)
        self.count, self._is_sample = len(judged), len(judged) >= LEAST and 0 < labels.mean() < 1
        kinds = np.array([each.kind == "fact" for each in judged], bool)
        texts = ([getattr(each, part) for each in judged] for part in ("name", "head", "answer"))
        groups = _groups(kinds, *map(hash_texts, texts))
        self._known = distinct(groups)
        odds = _odds(np.array([each.confidence for each in judged]))
        terms, signs = self._terms(groups, odds), np.where(labels, 1, -1)

        def loss(weights: Floats) -> tuple[float, Floats]:
            margins = signs * (odds + terms @ weights)
            value = weights @ weights / 2 - log_expit(margins).sum()
            return value, weights - terms.T @ (signs * expit(-margins))

        self._weights = minimize(loss, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x

    def _terms(self, groups: Hashes, odds: Floats) -> Matrix:
        columns = find(self._known, groups)
        sizes = np.where(self._is_sample | (np.arange(len(_SHIFTS)) >= _SHARED), _SHIFTS, 0)
        rows, levels = np.nonzero(columns >= 0)
        shifts = sparse.csr_array(
            (sizes[levels], (rows, columns[rows, levels])), shape=(len(odds), len(self._known))
        )
        return sparse.hstack(
            [shifts, sparse.csr_array(_SLOPE * self._is_sample * odds[:, None])], "csr"
        )

    def of(
        self, words: Vocabulary, statements: Statements, asked: np.ndarray, confidence: Floats
    ) -> Floats:
        """`asked` is the role that each statement had filled in."""
        if not self.count:
            return confidence
        is_fact = asked % 3 != KEY
        answers = np.where(is_fact, statements.tails, statements.entities[statements.lasts])
        ends = words.entity_hashes[statements.heads], words.entity_hashes[answers]
        groups, odds = (
            _groups(is_fact, words.predicate_hashes[asked // 3], *ends),
            _odds(confidence),
        )
        moved = self._terms(groups, odds) @ self._weights
        return np.where(confidence > _EDGE, expit(odds + moved), confidence)


def _odds(confidence: Floats) -> Floats:
    return logit(confidence.clip(_EDGE, 1 - _EDGE))


def _groups(is_fact: np.ndarray, names: Hashes, heads: Hashes, answers: Hashes) -> Hashes:
    own = mix(is_fact, names)
    return np.column_stack(
        [np.zeros_like(own), mix(is_fact), own, mix(own, heads), mix(own, 0, answers)]
    )

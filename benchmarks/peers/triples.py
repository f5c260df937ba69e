"""One data set as integer triples, and one evaluator for every contestant. Needs only torch."""

import gzip
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

CHECKED = 1500
"""So many valid triples choose a checkpoint. Test is always ranked whole."""


class Triples:
    def __init__(self, folder):
        rows = {}
        for split in ("train", "valid", "test"):
            (path,) = Path(folder).glob(f"{split}.t*")
            with (gzip.open if path.suffix == ".gz" else open)(
                path, "rt", encoding="utf-8"
            ) as file:
                rows[split] = [line.rstrip("\n").split("\t")[:3] for line in file]
        every = np.array([row for part in rows.values() for row in part])
        self.entities, ends = np.unique(every[:, ::2], return_inverse=True)
        self.relations, kinds = np.unique(every[:, 1], return_inverse=True)
        numbers = np.column_stack([ends[:, 0], kinds, ends[:, 1]])
        cuts = np.cumsum([len(part) for part in rows.values()])[:2]
        self.train, self.valid, self.test = np.split(numbers, cuts)
        self.checked = np.random.default_rng(0).permutation(self.valid)[:CHECKED]
        self._known = {0: defaultdict(list), 2: defaultdict(list)}
        for head, relation, tail in numbers.tolist():
            self._known[0][relation, tail].append(head)
            self._known[2][relation, head].append(tail)

    @torch.no_grad()
    def mrr(self, score, triples):
        """Filtered, over heads and tails. `score(triples, column)` scores every entity there."""
        ranks = []
        for column in (0, 2):
            for part in np.array_split(triples, -(-len(triples) // 400)):
                scores = score(part, column).numpy()
                for row, triple in zip(scores, part.tolist(), strict=True):
                    true = row[triple[column]]
                    row[self._known[column][triple[1], triple[2 - column]]] = np.nan
                    ranks.append(1 + (np.sum(row > true) + np.sum(row >= true)) / 2)
        return float(np.mean(1 / np.array(ranks)))


class Race:
    """Keeps the best checkpoint on valid within the time. The clock stops while it looks."""

    def __init__(self, data, seconds):
        self.data, self.seconds, self.curve, self.best = data, seconds, [], None
        self._started = time.perf_counter()

    @property
    def elapsed(self):
        return time.perf_counter() - self._started

    def look(self, score, keep):
        """`keep()` returns a scorer that later training does not change."""
        now = self.elapsed
        if now <= self.seconds or not self.curve:
            valid = self.data.mrr(score, self.data.checked)
            if not self.curve or valid > max(mrr for _, mrr in self.curve):
                self.best = {"seconds": now, "valid": valid, "score": keep()}
            self.curve.append((round(now), round(valid, 4)))
        self._started += self.elapsed - now

    def result(self, with_test):
        score = self.best.pop("score")
        test = self.data.mrr(score, self.data.test) if with_test else None
        return self.best | {"test": test, "curve": self.curve}

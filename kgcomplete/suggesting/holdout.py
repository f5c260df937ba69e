"""A graph with some of its truth taken out, to test suggestions on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from kgcomplete.data.arrays import Mask, among
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting.kinds import Kind, statement_kinds

HIDDEN = 0.1
"""The share of the graph that the backtest hides."""


@dataclass(frozen=True)
class Holdout:
    visible: Snapshot
    hidden: dict[Kind, Statements]

    @classmethod
    def drawn(
        cls,
        snapshot: Snapshot,
        share: float,
        splitter: Splitter,
        purpose: str,
        already: Mapping[Kind, Statements] = {},
    ) -> Self:
        """Each kind hides its share of what the others left, unless it has hidden `already`."""
        hidden = dict(already)
        for kind in statement_kinds().values():
            if kind not in hidden:
                snapshot, hidden[kind] = kind.hide(snapshot, share, splitter, purpose)
        return cls(snapshot, hidden)

    def confirms(self, candidates: Statements, kind: Kind) -> Mask:
        """Whether each is one of the hidden examples."""
        return among(*(kind.hit_keys(x, self.visible) for x in (candidates, self.hidden[kind])))

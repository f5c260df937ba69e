"""Reading all nodes or all relationships, in runs of internal ids, and checking that all came."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from kgcomplete.config.settings import Settings
from kgcomplete.errors import GateError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import ManagedTransaction
from kgcomplete.progress import Progress

_SHARE, _SLACK = 0.05, 100
"""How far what was read may lie from the counts. Others write while we read."""


class Scan:
    def __init__(
        self, transaction: ManagedTransaction, kind: str, settings: Settings, size: int
    ) -> None:
        """`kind` is node or relationship. Counts those in scope, in runs of `size` ids."""
        self._transaction, self._kind = transaction, kind
        scope = {
            "labels": settings.include_labels,
            "not_labels": settings.exclude_labels,
            "types": settings.include_types,
            "not_types": settings.exclude_types,
        }
        everything = list(scope.values()) == [None, [], None, []]
        self._given = scope | {"everything": everything, "size": size}
        self._blocks = self._survey()
        self.count = _total(self._blocks)

    def _survey(self) -> list[list[int]]:
        query = statement(f"export/{self._kind}_blocks")
        return sorted(self._transaction.run(query, self._given).values())

    def rows(self, reading: dict[str, Any], progress: Progress) -> Iterator[list[Any]]:
        """One query for all runs, so that the server works ahead while the caller reads."""
        task, blocks = f"Exporting {self._kind}s", self._blocks
        # A plan cached while the graph was nearly empty scans it all for each run.
        # A column named after the graph's size gives each size a plan of its own.
        query = statement(f"export/{self._kind}s", size=f"{len(str(self.count))} digits")
        result = self._transaction.run(query, self._given | reading, blocks=blocks)

        def reported() -> Iterator[list[Any]]:
            for done, records in groupby(result, itemgetter(0)):
                if done:
                    progress(task, done, len(blocks))
                yield from (record.values()[1:] for record in records)
            if blocks:
                progress(task, len(blocks), len(blocks))

        return reported()

    def require_whole(self, read: int) -> None:
        """What was read must lie between the counts before and after, or close to them."""

        def is_within(*counts: int) -> bool:
            least, most = min(counts) * (1 - _SHARE), max(counts) * (1 + _SHARE)
            return least - _SLACK <= read <= most + _SLACK

        if not is_within(self.count):
            after = _total(self._survey())
            if not is_within(self.count, after):
                raise GateError(
                    f"The export is incomplete: it read {read:,} {self._kind}s, where the graph "
                    f"had {self.count:,} before and {after:,} after. Run it at a quieter time."
                )


def _total(blocks: list[list[int]]) -> int:
    return sum(count for *_, count in blocks)

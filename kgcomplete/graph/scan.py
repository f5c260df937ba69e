"""Reading all nodes or all relationships, in runs of internal ids, and checking that all came."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kgcomplete.errors import GateError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import ManagedTransaction
from kgcomplete.progress import Progress
from kgcomplete.settings import Settings

_FEW = 200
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
        self.count = sum(block[3] for block in self._blocks)

    def _survey(self) -> list[list[int]]:
        query = statement(f"export_{self._kind}_blocks")
        return sorted(self._transaction.run(query, self._given).values())

    def runs(self, reading: dict[str, Any], progress: Progress) -> Iterator[list[list[Any]]]:
        """The rows of each run. The server works on the next while the caller works on these."""
        query, task = statement(f"export_{self._kind}s"), f"Exporting {self._kind}s"

        def fetch(block: list[int]) -> list[list[Any]]:
            given = self._given | reading | {"first": block[1], "last": block[2]}
            # A plan cached while the graph was nearly empty scans it all for each id.
            is_replanned = block is self._blocks[0] and self.count > _FEW
            return self._transaction.run(
                "CYPHER replan=force " * is_replanned + query, given
            ).values()

        with ThreadPoolExecutor(1) as pool:
            coming = [pool.submit(fetch, block) for block in self._blocks[:1]]
            for done in range(1, len(self._blocks) + 1):
                rows = coming.pop().result()
                coming += [pool.submit(fetch, block) for block in self._blocks[done : done + 1]]
                yield rows
                progress(task, done, len(self._blocks))

    def require_whole(self, read: int) -> None:
        """What was read must lie between the counts before and after, or close to them."""

        def is_within(*counts: int) -> bool:
            return (
                min(counts) * (1 - _SHARE) - _SLACK <= read <= max(counts) * (1 + _SHARE) + _SLACK
            )

        if not is_within(self.count):
            after = sum(block[3] for block in self._survey())
            if not is_within(self.count, after):
                raise GateError(
                    f"The export is incomplete: it read {read:,} {self._kind}s, where the graph "
                    f"had {self.count:,} before and {after:,} after. Run it at a quieter time."
                )

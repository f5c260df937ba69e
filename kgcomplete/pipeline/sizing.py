"""What a graph of some size will need. The constants are fitted to the runs in docs/speed.md."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from kgcomplete.config.models import text_width, vector_width
from kgcomplete.config.settings import Settings
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import LimitError

_GB = 1e9
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_MAX_SLOTS = 1_000_000_000  # Slots and edges are numbered in 32 bits.
_ENCODED = 2 * 2 * 384  # Bytes for a node: a usual encoder's vector, and a passing copy.
_TABLES = 5  # The entity vectors, three tables derived from them, and one that is being made.


@dataclass(frozen=True)
class Size:
    """A statement has a slot for each end and one for each qualifier."""

    entities: int
    slots: int
    text_bytes: int = 0
    vector_bytes: int = 0
    nodes: int = 0

    @classmethod
    def of(cls, snapshot: Snapshot, to_encode: bool = False) -> Self:
        """`to_encode` adds the vectors that a text model has yet to give."""
        slots, contents = (
            len(snapshot.facts.roles) + len(snapshot.attributes.roles),
            snapshot.contents,
        )
        entities = snapshot.vocabulary.n_entities
        vectors = (
            sum(each.rows.nbytes for each in contents.vectors) + to_encode * _ENCODED * entities
        )
        return cls(entities, slots, len(contents.texts.utf8), vectors, len(snapshot.nodes))

    @property
    def gigabytes(self) -> float:
        """The peak memory of one worker's `sync`, without Neo4j."""
        libraries = 1.1e9
        examples = min(self.slots / 4, 70_000) * 18_000  # The ranker's queries, and bytes for each.
        graph = 150 * self.slots + 500 * self.entities  # Indexes; terms and names.
        vectors = 4 * _TABLES * self.entities * vector_width(self.entities)  # In float32.
        texts = self.text_bytes + min(4 * self.text_bytes, 1500 * self.entities)  # Their indexes.
        if self.vector_bytes:  # The nodes' own, and the model's table of them.
            vectors += self.vector_bytes + 4 * self.entities * text_width(self.entities)
        examples *= 1 + 0.5 * bool(self.text_bytes) + 0.7 * bool(self.vector_bytes)
        passing = max(examples, 2700 * self.nodes)  # Nodes are compared once training is over.
        return (libraries + passing + graph + vectors + texts) / _GB

    @property
    def least_seconds(self) -> float:
        """The work after the export that no time budget can cut, on two cores."""
        return 12 + 2.5e-5 * self.slots

    def require_room(self, settings: Settings) -> None:
        if self.slots > _MAX_SLOTS:
            raise LimitError(
                f"This graph has {self.slots:,} ends and qualifiers, and the most is "
                f"{_MAX_SLOTS:,}. Read less of it, with include_types or include_labels."
            )
        limit = settings.max_memory or _memory() / _GB
        if self.gigabytes > limit:
            raise LimitError(
                f"This graph needs about {self.gigabytes:,.1f} GB of memory, and the limit is "
                f"{limit:,.1f} GB. Read less of it, with include_types or include_labels in "
                "kgcomplete.toml, or use a larger machine. --max-memory sets the limit."
            )

    def require_time(self, settings: Settings, spent: float) -> None:
        if settings.time_budget and spent + self.least_seconds > settings.time_budget:
            raise LimitError(
                f"This graph needs at least {spent + self.least_seconds:,.0f} s, and the time "
                f"budget is {settings.time_budget:,.0f} s. Raise it, or read less of the graph."
            )


@contextmanager
def within_gpu_memory() -> Iterator[None]:
    """torch and the CUDA libraries each have their own way of saying that a GPU is full."""
    try:
        yield
    except RuntimeError as error:
        if not re.search(r"CUDA( error:)? out of memory|_STATUS_ALLOC_FAILED", str(error)):
            raise
        advice = "Use --device cpu, or read less of the graph."
        raise LimitError(f"The GPU ran out of memory. {advice}") from error


def _memory() -> int:
    """The machine's, or the container's if that is less."""
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)

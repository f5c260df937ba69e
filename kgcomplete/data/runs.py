"""The record of one `sync`, as the state folder and the graph both keep it."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime

KEPT = 50  # Records: over a month of nightly runs.
GOOD = ("complete", "unchanged")
OPEN = ("running", "writing")


def new_run() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"


def now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass
class RunRecord:
    """
    Attributes:
        status: One of `OPEN` or `GOOD`, or `failed`, `interrupted` or `skipped`.
        training: `full`, `update` or `none`.
        seconds: For each step.
        cron, timezone: If `schedule` started it.
    """

    id: str
    status: str
    started_at: str
    finished_at: str | None = None
    host: str | None = None
    training: str | None = None
    statements: int | None = None
    mrr: float | None = None
    written: int | None = None
    retired: int | None = None
    skipped: int | None = None
    error: str | None = None
    exit_code: int | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    cron: str | None = None
    timezone: str | None = None

    @property
    def start(self) -> datetime:
        return datetime.fromisoformat(self.started_at.partition("[")[0])

    @property
    def end(self) -> datetime:
        """Its start, if it has no end."""
        return datetime.fromisoformat((self.finished_at or self.started_at).partition("[")[0])

"""What a model has learned from, so that a later run can go on from it."""

from dataclasses import dataclass, field
from typing import Self

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Hashes, distinct
from kgcomplete.data.runs import now
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.terms import digest


@dataclass(frozen=True)
class TrainingHistory:
    """
    Attributes:
        recipe: Stands for the release, the database and the settings that sway training.
        reading: Stands for how the relations that get suggestions were read, and for the
            sorts of text and vectors that there were.
        trained_at: When the last full training ended.
        learned: The sorted hashes of the statements learned.
        size: How many those were at the last full training.
        changed: How many have come or gone since.
        tested: Over the new statements that were ranked before they were learned: the number of
            queries; the sum of their reciprocal ranks; the sum that the backtest led to expect;
            and the sum of the squared differences.
    """

    recipe: str
    reading: str
    trained_at: str
    learned: Hashes
    size: int
    changed: int = 0
    tested: list[float] = field(default_factory=lambda: [0.0] * 4)

    @classmethod
    def of(cls, snapshot: Snapshot, hashes: Hashes, settings: Settings, vouched: list[str]) -> Self:
        schema, learned = snapshot.schema, distinct(hashes)
        reified = {label: vars(reification) for label, reification in schema.reified.items()}
        identities, contents = [schema.identity.get(name) for name in vouched], snapshot.contents
        said = sorted(
            {f"{each.sort} {each.of_statements}" for each in contents.texts.fields}
            | {x.space for x in contents.vectors}
        )
        reading = digest([identities, reified, schema.events, *said])
        recipe = digest([settings.training_digest, snapshot.source])
        return cls(recipe, reading, now(), learned, len(learned))

"""Verdicts that someone set on a suggested edge in Cypher."""

from collections import defaultdict
from collections.abc import Iterable

from kgcomplete.curation.stored import Stored, status_of
from kgcomplete.data.magnitudes import is_iso_date
from kgcomplete.graph.edit.editor import ACCEPTED, REJECTED, Verdict

_MANY = 10  # More than someone is likely to have judged in one statement.


def verdicts_of(edges: Iterable[Stored]) -> dict[str, Verdict]:
    """By id, for those that are marked as accepted or rejected."""
    marked = [stored for stored in edges if status_of(stored) in (ACCEPTED, REJECTED)]
    swept = _swept(marked)
    return {
        stored["id"]: Verdict(
            status_of(stored),
            str(stored["decided_by"] or "Cypher"),
            stored["decided_at"] if is_iso_date(stored["decided_at"] or "") else None,
            stored["supplied_key"],
            stored["supplied_value"],
            stored["id"] in swept if stored["bulk"] is None else bool(stored["bulk"]),
            dict(str(pair).partition("=")[::2] for pair in _listed(stored["supplied_properties"])),
        )
        for stored in marked
    }


def _listed(given: object) -> list[object]:
    return given if isinstance(given, list) else [] if given is None else [given]


def _swept(marked: list[Stored]) -> set[str]:
    """The ids that one `SET` with a filter seems to have marked, with nobody looking at each.

    They are many, they share an author and a time or have none, and a cut in confidence explains
    which of a relation's were accepted.
    """
    batches: dict[object, dict[object, list[Stored]]] = defaultdict(lambda: defaultdict(list))
    for stored in marked:
        batch = batches[str(stored["decided_by"]), stored["decided_at"]]
        batch[stored["relation"], stored["key"]].append(stored)
    swept: set[str] = set()
    for batch in batches.values():
        cut = [own for own in batch.values() if _follows_confidence(own)]
        is_whole = len(cut) == len(batch) and sum(map(len, cut)) >= _MANY
        swept.update(each["id"] for own in cut if is_whole or len(own) >= _MANY for each in own)
    return swept


def _follows_confidence(marked: list[Stored]) -> bool:
    accepted = [each["confidence"] for each in marked if status_of(each) == ACCEPTED]
    rejected = [each["confidence"] for each in marked if status_of(each) == REJECTED]
    return max(rejected, default=0) <= min(accepted, default=1)

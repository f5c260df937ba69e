"""The track record: pending suggestions that the graph gained, or contradicted, by other means.

It is kept in the graph, beside the runs. It names no node and no value, only their hashes.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import astuple, replace

from kgcomplete.config.settings import Settings
from kgcomplete.curation.stored import MALFORMED, is_whole, suggestion_of
from kgcomplete.data import terms
from kgcomplete.data.feedback import OBSERVED, SETTLED, Feedback
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Rows
from kgcomplete.graph.identity import locate
from kgcomplete.graph.records import FORMAT, require_known_format
from kgcomplete.progress import chunks
from kgcomplete.suggesting.kinds import KINDS, Suggestion
from kgcomplete.suggesting.kinds.base import match_all

type Outcomes = dict[str, Feedback]
"""By the id of each suggestion."""

_AT_ONCE = 2000  # Suggestions in one query, and outcomes on one node.


def recorded(run: Rows) -> Outcomes:
    """An entry that someone has damaged is passed over."""
    found = {}
    for version, entries in run(statement("track_record/list")):
        require_known_format(version)
        for entry in entries:
            with suppress(*MALFORMED):
                id, *fields = json.loads(entry)
                found[id] = _checked(Feedback(*fields))
    return found


def _checked(outcome: Feedback) -> Feedback:
    """Raises one of `MALFORMED` unless it is whole."""
    terms.hashes_of([outcome.name, outcome.head, outcome.answer])
    is_known = outcome.kind in KINDS and outcome.is_outcome and outcome.accepted in (True, False)
    if not (is_known and 0 <= outcome.confidence <= 1):
        raise ValueError
    return outcome


def settle(database: Database, settings: Settings, save: bool = True) -> Outcomes:
    """Find the outcomes that are not yet on record."""
    type = settings.suggestion_type
    if not (rows := database.read(statement("track_record/list_undecided", type=type))):
        return {}
    known = recorded(database.read)
    pending = [suggestion_of(row) for (row,) in rows if is_whole(row) and row["id"] not in known]
    found = list(_outcomes(database, pending, settings).items())
    for part in chunks(len(found) * save, _AT_ONCE):
        entries = [json.dumps([id, *astuple(outcome)]) for id, outcome in found[part]]
        record = {"id": f"track record {terms.digest(entries)}", "type": type, "format": FORMAT}
        database.write(statement("track_record/add"), outcomes=entries, **record)
    return dict(found)


def _outcomes(database: Database, pending: Collection[Suggestion], settings: Settings) -> Outcomes:
    labels, types, properties = database.read(statement("server/list_names"))[0]
    screen = settings.privacy.parameters([*labels, *types], properties)
    located = locate(database.read, (term for each in pending for term in each.nodes), screen)
    nodes, found = {term: element for term, (element, _, _) in located.items()}, {}
    for kind in KINDS.values():
        own = [each for each in pending if type(each) is kind and nodes.keys() >= set(each.nodes)]
        for part in chunks(len(own), _AT_ONCE, "Checking the queue", database.progress):
            matches = match_all(database.read, own[part], nodes, screen)
            fates = kind.fates(own[part], matches, database.read, nodes)
            for each, fate in zip(own[part], fates, strict=True):
                if fate is not None:
                    found[each.id] = _feedback(each, fate)
    return found


def _feedback(suggestion: Suggestion, is_right: bool) -> Feedback:
    first = suggestion.first_confidence
    plain = suggestion.feedback(suggestion.confidence if first is None else first, is_right)
    head, answer = map(terms.hashed_term, (plain.head, plain.answer))
    origin = SETTLED if suggestion.has_rivals else OBSERVED
    return replace(plain, head=head, answer=answer, origin=origin)


def joined(feedback: Iterable[Feedback], outcomes: Outcomes) -> list[Feedback]:
    """In an order that does not depend on when each outcome was found."""
    verdicts, every = list[Feedback](), list(outcomes.values())
    for each in feedback:
        (every if each.is_outcome else verdicts).append(each)
    return verdicts + sorted(every, key=repr)

"""A stored suggestion, without the properties that may no longer be read."""

from collections.abc import Mapping
from dataclasses import replace

from kgcomplete.config.privacy import Privacy
from kgcomplete.data import terms
from kgcomplete.data.schema import role_parts
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.data.wording import name_text

_REMOVED = "Its reasons were removed, since they may have quoted a secret or an excluded property."


def without_hidden(suggestion: Suggestion, privacy: Privacy) -> Suggestion:
    """A hidden qualifier is dropped. If it is the one suggested, only its value is."""

    def is_read(key: str) -> bool:
        return key in suggestion.roles or not privacy.why_hidden(key, [suggestion.relation])

    addition, correction = suggestion.addition, suggestion.correction
    if addition and not is_read(addition[0]):
        addition, correction = [addition[0], terms.unread_term("a hidden value"), ""], None
    node_key = terms.key_of(suggestion.node or "")
    return replace(
        suggestion,
        qualifiers=[row for row in suggestion.qualifiers if is_read(row[0])],
        identity=list(filter(is_read, suggestion.identity)),
        keys=suggestion.keys and list(filter(is_read, suggestion.keys)),
        addition=addition,
        correction=correction,
        node=suggestion.node if node_key and all(map(is_read, node_key)) else None,
    )


def reworded(suggestion: Suggestion, names: Mapping[str, str]) -> Suggestion:
    """With all of its text made afresh, from the present `names` of its nodes.

    Nothing tells which words of a reason came from which property, so the reasons go.
    """

    def name(term: str) -> str:
        if terms.is_value(term):
            return terms.display(terms.plain(term))
        return names.get(term) or f"a {':'.join(terms.labels_of(term))} node"

    def told(key: str, term: str, *_: str) -> list[str]:
        return [key, term, f"{name_text(role_parts(key)[0])}: {name(term)}"]

    head, tail = name(suggestion.head), name(suggestion.tail)
    qualifiers = [told(*row) for row in suggestion.qualifiers]
    addition = told(*suggestion.addition) if suggestion.addition else None
    text = f"{head} — {name_text(suggestion.relation)} → {tail}"
    if qualifiers:
        text += f" ({', '.join(words for _, _, words in qualifiers)})"
    return replace(
        suggestion,
        text=f"{text} should have {addition[2]}" if addition else text,
        head_name=head,
        tail_name=tail,
        qualifiers=qualifiers,
        addition=addition,
        reasons=[_REMOVED],
    )

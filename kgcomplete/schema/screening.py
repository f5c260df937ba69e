"""Keeping secrets out of statements that came from files, and saying what was passed over."""

from kgcomplete.config import sensitive
from kgcomplete.config.privacy import EXCLUDED, Privacy
from kgcomplete.data.arrays import among, distinct_pairs, mix
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.data.statements import Statements
from kgcomplete.schema.survey import Survey


def screened(
    raw: SourceGraph, facts: Statements, privacy: Privacy
) -> tuple[Statements, dict[str, str]]:
    """The facts without hidden qualifiers, and all secrets: these, and those left on the server."""
    names, (owners, keys, _) = raw.snapshot.vocabulary.predicates, facts.qualifiers.T
    relations, keys = distinct_pairs(facts.relations[owners], keys)
    pairs = [(names[r], names[k]) for r, k in zip(relations.tolist(), keys.tolist(), strict=True)]
    reasons = {(owner, key): privacy.why_hidden(key, [owner]) for owner, key in pairs}
    if hidden := [at for at, pair in enumerate(pairs) if reasons[pair]]:
        slots = mix(facts.relations[facts.owners], predicate_of(facts.roles))
        facts = facts.without_qualifiers(among(slots, mix(relations[hidden], keys[hidden])))
    found = sorted((reasons | raw.unread).items())
    return facts, {
        f"{owner}.{key}": why for (owner, key), why in found if why not in ("", EXCLUDED)
    }


def remarks(raw: SourceGraph, survey: Survey, privacy: Privacy) -> list[str]:
    said = []
    if survey.secrets:
        listed = ", ".join(f"{what} ({why})" for what, why in survey.secrets.items())
        said.append(f"Never read: {listed}. To use one, name it in kgcomplete.toml.")
    if named := [f"{o}.{key}" for o, key in sorted(privacy.named) if sensitive.secret_kind(key, o)]:
        said.append(f"Secrets that are read, because the settings name them: {', '.join(named)}.")
    for label, finding in survey.labels.items():
        contacts = [name for name, why in finding.left_out.items() if why == sensitive.CONTACT]
        if contacts and not finding.name:
            said.append(
                f"{label} nodes have no name, and are not shown by {contacts[0]}, a contact "
                "detail. To show it, make it their name in kgcomplete.toml."
            )
    return said + raw.remarks

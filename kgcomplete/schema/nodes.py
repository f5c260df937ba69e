"""Nodes: their display names, and the properties and labels that inform the model."""

from dataclasses import replace

import numpy as np

from kgcomplete.config.choices import Label
from kgcomplete.data import terms
from kgcomplete.data.arrays import Mask, among, distinct, distinct_pairs, runs
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import LABEL, PROPERTY
from kgcomplete.errors import require_known
from kgcomplete.graph.identity import named_like
from kgcomplete.schema.columns import BOOKKEEPING, NOT_LISTED, SAME, VARIED, Column, judge
from kgcomplete.schema.survey import Finding

_NAMES = ("name", "title", "display_?name|full_?name|label", "{label}_?name")
_LIKELY_NAMES = (".*name", "{label}_?(description|title)", "e?mail|login|handle")
"""These are names only where they tell nodes apart."""
_MOST_PROPERTIES = 8  # More would outnumber a node's relationships.


def columns_of(snapshot: Snapshot, label: str) -> dict[str, Column]:
    """The properties of a label's nodes."""
    vocab, attributes = snapshot.vocabulary, snapshot.attributes
    nodes, keys, values = attributes.triples[vocab.labelled([label])[attributes.heads]].T
    columns = {}
    for key, at in runs(keys):
        name = vocab.predicates[key].removeprefix(PROPERTY)
        columns[name] = judge(name, values[at], len(distinct(nodes[at])), vocab)
    return columns


def name_of(label: str, columns: dict[str, Column]) -> str | None:
    """The first property that is called like a name. One that tells nodes apart comes first."""
    certain = named_like(_NAMES, label, columns)
    likely = [name for name in named_like(_LIKELY_NAMES, label, columns) if columns[name].is_varied]
    shown = [name for name in (*certain, *likely) if not columns[name].is_contact]
    return min(shown, key=lambda name: not columns[name].is_varied, default=None)


def has_own_names(label: str, columns: dict[str, Column]) -> bool:
    """Whether its nodes are things, going by a name or an address that tells them apart."""
    unscreened = {name: replace(column, is_contact=False) for name, column in columns.items()}
    name = name_of(label, unscreened)
    return name is not None and columns[name].is_varied


def choose(
    label: str, count: int, key: list[str], columns: dict[str, Column], chosen: Label
) -> Finding:
    asked = [*chosen.listed, *(chosen.texts or [])]
    asked += [name for name in chosen.suggest or () if not name.startswith(":")]
    require_known(asked, columns, f"No {label} node in scope has a property")
    finding = Finding(count, key=key, name=chosen.name or name_of(label, columns))
    # Categories come before amounts, and those that say more before those that say less.
    for name in sorted(columns, key=lambda n: (columns[n].is_ordered, -columns[n].distinct)):
        column, flaw = columns[name], ""
        if chosen.properties is not None and name in chosen.properties:
            pass
        elif name == finding.name or (name in key and not column.is_contact):
            continue
        elif column.flaw or (column.is_varied and not column.is_ordered):
            flaw = column.flaw or VARIED
        elif column.distinct == 1 and column.holders == count:
            flaw = SAME
        elif chosen.properties is not None:
            flaw = NOT_LISTED
        elif len(finding.used) == _MOST_PROPERTIES:
            flaw = f"beyond the {_MOST_PROPERTIES} most telling properties"
        finding.add(name, column, flaw)
    for name, column in sorted(columns.items()):
        if _says_something(name, column, finding) if chosen.texts is None else name in chosen.texts:
            finding.use_text(name, column)
    return finding


def _says_something(name: str, column: Column, finding: Finding) -> bool:
    """Whether it is read as text by default. A contact detail is, only where it is in use."""
    is_hidden = column.is_contact and name not in (finding.name, *finding.used)
    is_idle = column.flaw == BOOKKEEPING or finding.left_out.get(name) in (SAME, NOT_LISTED)
    return column.is_spelled and not (is_hidden or is_idle)


def named(snapshot: Snapshot, findings: dict[str, Finding]) -> Snapshot:
    """Give nodes their names."""
    vocab, attributes = snapshot.vocabulary, snapshot.attributes
    names = list(vocab.names)
    for label in sorted(findings, reverse=True):
        key = vocab.numbers_of([f"{PROPERTY}{findings[label].name}"])
        rows = np.flatnonzero(among(attributes.relations, key))
        rows = rows[vocab.labelled([label])[attributes.heads[rows]]][::-1]
        pairs = zip(attributes.heads[rows].tolist(), attributes.tails[rows].tolist(), strict=True)
        for node, value in pairs:
            if vocab.names[value] and not terms.is_unread(vocab.terms[value]):
                names[node] = vocab.names[value]
    return replace(snapshot, vocabulary=replace(vocab, names=names))


def with_chosen(snapshot: Snapshot, findings: dict[str, Finding]) -> Snapshot:
    """Keep only the properties that were chosen."""
    vocab, attributes = snapshot.vocabulary, snapshot.attributes
    kept = np.zeros(len(attributes), bool)
    for label, finding in findings.items():
        used = vocab.numbers_of(PROPERTY + name for name in finding.used)
        kept |= vocab.labelled([label])[attributes.heads] & among(attributes.relations, used)
    return replace(snapshot, attributes=attributes.take(kept))


def with_labels(snapshot: Snapshot, nodes: Mask) -> Snapshot:
    """Add an attribute for each label that only some of the nodes in a role have."""
    vocab, facts = snapshot.vocabulary, snapshot.facts
    slots = ~vocab.is_value[facts.entities]
    roles, sets = distinct_pairs(facts.roles[slots], vocab.label_set_of[facts.entities[slots]])
    telling: set[str] = set()
    for _, at in runs(roles):
        own = [set(vocab.label_sets[number]) for number in sets[at]]
        telling |= set.union(*own) - set.intersection(*own)
    vocab = vocab.with_values(map(terms.value_term, sorted(telling)), {LABEL: "label"})
    rows = [
        (node, vocab.predicate_numbers[LABEL], vocab.entity_numbers[terms.value_term(label)])
        for label in sorted(telling)
        for node in np.flatnonzero(snapshot.vocabulary.labelled([label]) & nodes).tolist()
    ]
    attributes = Statements.concat([snapshot.attributes, Statements.build(rows)])
    return replace(snapshot, vocabulary=vocab, attributes=attributes)

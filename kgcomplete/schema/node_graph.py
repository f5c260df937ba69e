"""Which properties of nodes are kept with their exact values, and which may be suggested."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from kgcomplete.config import sensitive
from kgcomplete.config.choices import Label
from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints, Mask, distinct
from kgcomplete.data.node_graph import (
    JSON,
    PARTIAL,
    STRING,
    NodeGraph,
    NodeLabel,
    NodeProperty,
    Sort,
    Values,
)
from kgcomplete.data.same_as import representatives, says_same
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.vocabulary import PROPERTY, Vocabulary
from kgcomplete.schema.columns import BOOKKEEPING, NOT_LISTED, Column, is_housekeeping
from kgcomplete.schema.survey import Finding

_KEY = "it is a key"
_SECRET = "it is a secret"
_BOOKKEEPING = "it is bookkeeping"
_PERSONAL = "it is personal, and not listed under `suggest`"
_UNLISTED = "it is not listed under `suggest`"
_UNUSED = "it is not read"
_QUALIFIER = "it is suggested as a qualifier"
_KEY_NAMES = "_*((uu|gu|u)?id|key|pk|ur[il])|{label}_?(id|key|uuid)"
_LONGEST = 1000  # The characters that are kept of a value.


def refusals(
    label: str, columns: Mapping[str, Column], finding: Finding, chosen: Label, required: list[str]
) -> dict[str, str]:
    """For each property of a label: why it is never suggested, or nothing if it may be."""
    key_names = re.compile(_KEY_NAMES.format(label=re.escape(label)), re.IGNORECASE)

    def refusal(name: str, column: Column) -> str:
        if name in finding.key or (key_names.fullmatch(name) and column.is_varied):
            return _KEY
        if sensitive.secret_kind(name, label):
            return _SECRET
        if finding.reification and name in finding.used:
            return _QUALIFIER
        if name in (*(chosen.suggest or ()), *required) and not column.is_unread:
            return ""
        if chosen.suggest is not None:
            return _UNLISTED
        if column.flaw == BOOKKEEPING or is_housekeeping(name):
            return _BOOKKEEPING
        if sensitive.is_personal(name) or column.is_contact:
            return _PERSONAL
        is_read = name in (finding.name, *finding.used, *finding.texts)
        is_unwanted = column.is_spelled or finding.left_out.get(name) == NOT_LISTED
        is_unwanted &= chosen.texts is not None or chosen.properties is not None
        if column.is_unread or (is_unwanted and not is_read):
            return _UNUSED
        return _UNUSED if finding.reification and not is_read else ""

    return {name: refusal(name, column) for name, column in sorted(columns.items())}


def label_of(columns: Mapping[str, Column], finding: Finding, why: Mapping[str, str]) -> NodeLabel:
    """`why` has the `refusals`. Bookkeeping and personal traits are no evidence either."""
    properties, withheld = [], {}
    for name, refusal in why.items():
        column, is_key = columns[name], name in finding.key or refusal == _KEY
        is_read = name in (finding.name, *finding.used, *finding.texts)
        is_read &= not (is_housekeeping(name) or sensitive.is_personal(name))
        if not refusal or is_read or (is_key and not column.is_contact):
            sort = _sort(name, column, finding)
            properties.append(NodeProperty(name, sort, is_key, column.is_list, refusal))
        elif refusal != _BOOKKEEPING and column.flaw != BOOKKEEPING:
            withheld[name] = refusal
    return NodeLabel(properties, withheld, finding.reification is not None)


def _sort(name: str, column: Column, finding: Finding) -> Sort:
    if name == finding.name:
        return "name"
    if column.is_ordered:
        return "amount"
    if not (column.flaw or column.is_varied):
        return "category"
    return "words" if column.is_text and not column.is_code else "code"


def node_graph(snapshot: Snapshot, labels: dict[str, NodeLabel]) -> NodeGraph:
    """From a snapshot whose nodes have their names and all their properties, and none is folded."""
    vocab, facts, same = snapshot.vocabulary, snapshot.facts, snapshot.same_as
    nodes, types = np.flatnonzero(~vocab.is_value), distinct(facts.relations)
    own, node_of, type_of = vocab.narrowed(nodes, types)
    links = np.column_stack([node_of[facts.heads], type_of[facts.relations], node_of[facts.tails]])
    keys = sorted(
        {each.key for label in labels.values() for each in label.properties}
        | {name for label in labels.values() for name in label.withheld}
    )
    attributes, key_of = snapshot.attributes, np.full(vocab.n_predicates, -1)
    key_of[vocab.numbers_of(PROPERTY + key for key in keys)] = np.arange(len(keys))
    attributes = attributes.take(key_of[attributes.relations] >= 0)
    is_kept = _may_be_kept(vocab, attributes.heads, key_of[attributes.relations], keys, labels)
    values, value_of = np.unique(attributes.tails[is_kept], return_inverse=True)
    numbers = np.full(len(attributes), -1)
    numbers[is_kept] = value_of
    cells = np.column_stack([node_of[attributes.heads], key_of[attributes.relations], numbers])
    standing = np.empty(len(nodes), np.int32)
    standing[node_of[nodes]] = node_of[representatives(same, facts, vocab.n_entities)[nodes]]
    unlike = snapshot.negated.take(says_same(snapshot.negated, vocab))
    return NodeGraph(
        own,
        labels,
        keys,
        Values.of(_stored(vocab, values)),
        links[(links >= 0).all(1)].astype(np.int32),
        cells.astype(np.int32),
        standing,
        np.column_stack([node_of[unlike.heads], node_of[unlike.tails]]).astype(np.int32),
    )


def _may_be_kept(
    vocab: Vocabulary, nodes: Ints, keys: Ints, names: list[str], labels: dict[str, NodeLabel]
) -> Mask:
    """No label of a node may bar it, though one is enough to ask for a personal trait.

    A node with no label goes by all labels.
    """
    number = {name: at for at, name in enumerate(names)}
    allowed, barred = np.zeros((2, len(vocab.label_sets), len(names)), bool)
    for at, own in enumerate(vocab.label_sets):
        for label in own or labels:
            allowed[at, [number[each.key] for each in labels[label].properties]] = True
            unread = (name for name, why in labels[label].withheld.items() if why != _PERSONAL)
            barred[at, [number[name] for name in unread]] = True
    return np.asarray((allowed & ~barred)[vocab.label_set_of[nodes], keys])


def _stored(vocab: Vocabulary, values: Ints) -> Iterator[tuple[int, str]]:
    for value in values.tolist():
        term, text = vocab.terms[value], vocab.names[value]
        if terms.is_unread(term):
            yield PARTIAL, sensitive.without_addresses(terms.words_of(term)[:_LONGEST])
        elif not terms.is_string(term):
            yield JSON, terms.spelling(term)
        elif (screened := sensitive.without_addresses(text)) != text:
            yield PARTIAL, screened
        else:
            yield STRING, text

"""Which properties are read as words, matched as values or compared as vectors."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kgcomplete.config import sensitive
from kgcomplete.data import terms
from kgcomplete.data.arrays import (
    Hashes,
    Ints,
    among,
    distinct,
    find,
    mix,
    offsets_of,
    run_starts,
    runs,
)
from kgcomplete.data.contents import (
    LONGEST_TEXT,
    MOST_TEXT,
    Contents,
    Field,
    Texts,
    Vectors,
)
from kgcomplete.data.plural import counted
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import PROPERTY
from kgcomplete.schema.columns import ENOUGH
from kgcomplete.schema.survey import Survey

FROM_LINKS = "an embedding of the links, which would give hidden ones away"
_OF_LINKS = ("fastrp", "node2vec", "graphsage", "hashgnn", "deepwalk")
_LEAST_TWINS, _SAME_VECTOR = 10, 0.9999  # Pairs of nodes with the same neighbours; their cosine.
_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SENTENCE, _DESCRIBED = 50, 0.2  # Bytes, and the share of nodes with so many, for it to help.
_ENCODED, _LETTERS_A_MINUTE = 600, 1_500_000  # About what it reads of a node, and how fast.

type _Rows = tuple[Field, Hashes, Ints]
"""A field, with the holder and the value of each of its rows."""


def texts_of(snapshot: Snapshot, survey: Survey) -> Texts:
    """From a snapshot that still has all its properties. A holder's shortest texts come first."""
    vocab = snapshot.vocabulary
    found = [*_of_nodes(snapshot, survey), *_of_statements(snapshot, survey)]
    if not found:
        return Texts()
    fields, holders, values = zip(*found, strict=True)
    field_of = np.repeat(np.arange(len(fields)), list(map(len, values)))

    def text_of(value: int) -> str:
        term = vocab.terms[value]
        return terms.words_of(term) if terms.is_unread(term) else vocab.names[value][:LONGEST_TEXT]

    different, text_numbers = np.unique(np.concatenate(values), return_inverse=True)
    lengths = np.fromiter(map(len, map(text_of, different.tolist())), np.int64)[text_numbers]
    columns: tuple[np.ndarray, ...] = (
        np.concatenate(holders),
        lengths,
        field_of,
        different[text_numbers],
    )
    order = np.lexsort(columns[::-1])
    order = order[lengths[order] > 0]
    owners, lengths, field_of, chosen = (column[order] for column in columns)
    before = offsets_of(lengths)[:-1]
    room = MOST_TEXT - (before - np.maximum.accumulate(before * run_starts(owners)))
    kept = room > 0
    is_screened = [each.sort != "name" and not sensitive.is_contact(each.name) for each in fields]
    rows = zip(chosen[kept].tolist(), room[kept].tolist(), field_of[kept].tolist(), strict=True)
    texts = (
        sensitive.without_addresses(text) if is_screened[field] else text
        for value, most, field in rows
        for text in [text_of(value)[:most]]
    )
    return Texts.of(list(fields), owners[kept], field_of[kept], texts)


def _of_nodes(snapshot: Snapshot, survey: Survey) -> Iterator[_Rows]:
    """A node's property belongs to the first of its labels. All of them must allow it."""
    vocab, attributes = snapshot.vocabulary, snapshot.attributes
    for key, at in runs(attributes.relations):
        name, nodes = vocab.predicates[key].removeprefix(PROPERTY), attributes.heads[at]
        barring = [label for label, finding in survey.labels.items() if name not in finding.texts]
        waiting = ~vocab.labelled(barring)[nodes]
        for label, finding in survey.labels.items():
            if (own := waiting & vocab.labelled([label])[nodes]).any():
                waiting &= ~own
                field = Field(label, name, finding.sort_of(name))
                yield field, vocab.entity_hashes[nodes[own]], attributes.tails[at[own]]


def _of_statements(snapshot: Snapshot, survey: Survey) -> Iterator[_Rows]:
    """An intermediate node that lacks an end has its texts too, and they may tell which it is."""
    number, tables = (
        snapshot.vocabulary.predicate_numbers,
        (snapshot.facts, snapshot.headless, snapshot.tailless),
    )
    for relation, finding in (survey.types | survey.statements).items():
        if finding.texts:
            own = [table.take(table.relations == number[relation]) for table in tables]
            statements = snapshot.placed(Statements.concat(own))
            holders, (rows, keys, values) = (
                snapshot.text_holders(statements),
                statements.qualifiers.T,
            )
            for name in finding.texts:
                at, sort = keys == number[name], finding.sort_of(name)
                yield Field(relation, name, sort, True), holders[rows[at]], values[at]


def vectors_of(snapshot: Snapshot, survey: Survey, chosen: dict[str, list[str]]) -> list[Vectors]:
    """Those that the reader fetched, for the labels that use them. Notes that in the survey.

    `chosen` has the properties of the labels whose settings list them.
    """
    vocab, kept = snapshot.vocabulary, []
    for vectors in snapshot.contents.vectors:
        rows, is_used = find(vectors.holders, vocab.entity_hashes), np.zeros(vocab.n_entities, bool)
        is_leak = _is_from_links(vectors, rows, snapshot)
        for label, finding in survey.labels.items():
            if not (own := vocab.labelled([label]) & (rows >= 0)).any():
                continue
            if vectors.name in chosen.get(label, [vectors.name] * (not is_leak)):
                finding.use_vector(vectors.name)
                is_used |= own
            elif is_leak:
                finding.left_out[vectors.name] = FROM_LINKS
        if len(used := np.sort(rows[is_used])) == len(vectors.holders):
            kept.append(vectors)
        elif len(used):
            kept.append(replace(vectors, holders=vectors.holders[used], rows=vectors.rows[used]))
    return kept


def encoder_advice(contents: Contents) -> str:
    """An encoder helps where many nodes have sentences, and no vectors yet."""
    texts, sizes = contents.texts, np.diff(contents.texts.offsets)
    is_read = texts.are("name", "words") & ~texts.of_statements
    described = distinct(texts.holders[is_read & (sizes >= _SENTENCE)])
    for vectors in contents.vectors:
        described = described[~among(described, vectors.holders)]
    holders, own = np.unique(texts.holders[is_read], return_inverse=True)
    if len(described) < max(_DESCRIBED * len(holders), ENOUGH):
        return ""
    letters = np.minimum(np.bincount(own, sizes[is_read]), _ENCODED).sum()
    minutes = counted(math.ceil(letters / _LETTERS_A_MINUTE), "minute")
    return (
        f"{len(described):,} nodes have descriptions, whose words are used. A sentence encoder "
        f"would also compare their meaning, and may find more: add --text-model {_ENCODER}. It "
        f"downloads 90 MB, and takes about {minutes} on 2 cores. Later runs encode only changes."
    )


def _is_from_links(vectors: Vectors, rows: Ints, snapshot: Snapshot) -> bool:
    """By its name, or because it cannot tell apart nodes that have the same neighbours."""
    if any(method in vectors.name.casefold().replace("_", "") for method in _OF_LINKS):
        return True
    facts, neighbourhoods = snapshot.facts, np.zeros(len(rows), np.uint64)
    np.add.at(neighbourhoods, facts.heads, mix(facts.tails))
    np.add.at(neighbourhoods, facts.tails, mix(facts.heads))
    nodes = np.flatnonzero((rows >= 0) & ~among(neighbourhoods, [0]))
    nodes = nodes[np.argsort(neighbourhoods[nodes], kind="stable")]
    twins = np.flatnonzero(~run_starts(neighbourhoods[nodes]))[:1000]
    ones, others = (vectors.rows[rows[nodes[at]]].astype(np.float32) for at in (twins, twins - 1))
    lengths = np.linalg.norm(ones, axis=1) * np.linalg.norm(others, axis=1)
    is_same = (ones * others).sum(1) >= _SAME_VECTOR * lengths
    return len(twins) >= _LEAST_TWINS and bool(is_same.mean() > 0.5)

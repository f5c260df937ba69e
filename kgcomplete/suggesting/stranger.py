"""A node that the graph does not have, made from a description so that it can be asked about."""

from dataclasses import replace

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import among, hash_texts
from kgcomplete.data.contents import LONGEST_TEXT, Field, Texts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import LABEL
from kgcomplete.errors import InputError, require_known


def with_stranger(
    snapshot: Snapshot, name: str, description: str, role: int | None, label: str | None
) -> tuple[Snapshot, str]:
    """Also returns its term. Its labels are the commonest that have `label` and play `role`."""
    vocab, facts, attributes = snapshot.vocabulary, snapshot.facts, snapshot.attributes
    is_like = ~vocab.is_value
    if label is not None:
        require_known(
            [label], {x for own in vocab.label_sets for x in own}, "The graph has no label"
        )
        is_like &= vocab.labelled([label])
    players = facts.entities[is_like[facts.entities] & ((facts.roles == role) | (role is None))]
    if not len(players):
        raise InputError(f"No {f'{label} ' * bool(label)}node stands at that end of the relation.")
    label_set = np.bincount(vocab.label_set_of[np.unique(players)]).argmax()
    is_like = vocab.label_set_of == label_set
    term, number = terms.print_term(vocab.label_sets[label_set], {"kgc_asked": name}), len(is_like)
    texts = snapshot.contents.texts
    fields = _fields_of(texts, among(texts.holders, vocab.entity_hashes[is_like]))
    if not fields:
        labels = ":".join(vocab.label_sets[label_set])
        raise InputError(f"{labels} nodes have no names or texts to compare a description with.")
    said = [(fields[0], name), (fields[-1], description[:LONGEST_TEXT])]
    contents = replace(snapshot.contents, texts=texts.with_holder(hash_texts([term])[0], said))
    is_label = among(attributes.relations, vocab.numbers_of([LABEL]))
    labelling = attributes.triples[is_label & (attributes.heads == is_like.argmax())]
    own = Statements.build([(number, key, value) for _, key, value in labelling])
    vocab = replace(
        vocab,
        terms=[*vocab.terms, term],
        names=[*vocab.names, name],
        label_set_of=np.append(vocab.label_set_of, np.int32(label_set)),
    )
    attributes = Statements.concat([attributes, own])
    return replace(snapshot, vocabulary=vocab, contents=contents, attributes=attributes), term


def _fields_of(texts: Texts, rows: np.ndarray) -> list[Field]:
    """Those that are read as words in these rows: a name first, and the wordiest other one last."""
    sizes = np.bincount(texts.field_of[rows], np.diff(texts.offsets)[rows], len(texts.fields))
    found = [texts.fields[at] for at in np.argsort(sizes, kind="stable") if sizes[at]]
    return [each for sort in ("name", "words") for each in found if each.sort == sort]

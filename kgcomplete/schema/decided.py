"""Decisions and negated roles, as rows that the search for suggestions can check against."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.schema import Reification, role_name
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.wording import Detail
from kgcomplete.schema.reification import roles_of
from kgcomplete.suggesting.kinds import (
    Duplicate,
    MissingProperty,
    Qualifier,
    Suggestion,
    statement_kinds,
)
from kgcomplete.suggesting.kinds.statement import StatementSuggestion


def on_roles(
    snapshot: Snapshot, reified: dict[str, Reification], decisions: Sequence[Suggestion]
) -> list[Suggestion]:
    """Restate what was negated or decided about one relationship of an intermediate node.

    Such a decision dates from when the label was read as an ordinary one.
    """
    vocab, facts = snapshot.vocabulary, snapshot.facts
    members, entity = vocab.labelled(reified), vocab.entity_numbers
    links = [(h, vocab.predicates[r], t) for h, r, t in snapshot.negated.triples.tolist()]
    links += [
        (entity[s.head], s.relation, entity[s.tail])
        for s in decisions
        if not s.added and s.head in entity and s.tail in entity
    ]
    links = [(head, type, tail) for head, type, tail in links if members[head] != members[tail]]
    near = np.zeros(vocab.n_entities, bool)
    near[[node for head, _, tail in links for node in (head, tail) if members[node]]] = True
    held: dict[int, dict[str, str]] = {node: {} for node in np.flatnonzero(near).tolist()}
    for role, each in roles_of(vocab, facts, near).items():
        for node, other in zip(each.nodes.tolist(), each.others.tolist(), strict=True):
            held[node][role] = vocab.terms[other]
    restated = list(decisions)
    for head, type, tail in links:
        node, other = (head, tail) if members[head] else (tail, head)
        label = next(x for x in vocab.label_sets[vocab.label_set_of[node]] if x in reified)
        shape = reified[label]
        addition = Detail(role_name(type, node == tail), vocab.terms[other], "")
        ends, term = {addition.key: addition.term} | held[node], vocab.terms[node]
        if shape.head in ends and shape.tail in ends:
            others = [Detail(*pair, "") for pair in held[node].items() if pair[0] in shape.roles]
            restated.append(Qualifier(
                text="", confidence=0, head=ends[shape.head], relation=label, tail=ends[shape.tail],
                qualifiers=others, addition=addition, reification=shape,
                node=term if terms.key_of(term) else None,
            ))  # fmt: skip
    return restated


def with_decisions(snapshot: Snapshot, decisions: Sequence[Suggestion]) -> Snapshot:
    """Identity is worked out afresh, so a decision holds even if the graph's has changed."""
    on_nodes = [each.decided for each in decisions if isinstance(each, MissingProperty | Duplicate)]
    snapshot = replace(snapshot, nodes=replace(snapshot.nodes, decided=on_nodes))
    decisions = [each for each in decisions if isinstance(each, StatementSuggestion)]
    values = filter(terms.is_value, (each.answer for each in decisions))
    vocab = snapshot.vocabulary.with_values(values, {})
    snapshot, entities = replace(snapshot, vocabulary=vocab), vocab.entity_numbers
    known = [s for s in decisions if s.head in entities and s.tail in entities]
    known = [s for s in known if s.relation in vocab.predicate_numbers]
    for kind in statement_kinds().values():
        snapshot = kind.rule_out([each for each in known if isinstance(each, kind)], snapshot)
    return snapshot

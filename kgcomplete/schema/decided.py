"""Decisions and negated roles, as rows that the search for suggestions can check against."""

from dataclasses import replace

import numpy as np

from kgcomplete.data.arrays import hash_texts
from kgcomplete.data.schema import Identity, Reification, role_name
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.schema.reification import roles_of


def placed(snapshot: Snapshot, statements: Statements) -> Statements:
    """Statements that no node's key tells apart go by their identifying qualifiers."""
    vocab, places = snapshot.vocabulary, statements.all_places
    identity = Identity.named(snapshot.schema.identity, vocab.predicates)
    places = np.where(places, places, identity.tags(statements, vocab.slot_hashes(statements)))
    return replace(statements, places=places if places.any() else None)


def on_roles(
    snapshot: Snapshot, hubs: dict[str, Reification], decisions: list[Suggestion]
) -> list[Suggestion]:
    """Restate what was negated or decided about one relationship of an intermediate node.

    Such a decision dates from when the label was read as an ordinary one.
    """
    vocab, facts = snapshot.vocabulary, snapshot.facts
    members, entity = vocab.labelled(hubs), vocab.entity_numbers
    links = [(h, vocab.predicates[r], t) for h, r, t in snapshot.negated.triples.tolist()]
    links += [
        (entity[s.head], s.relation, entity[s.tail])
        for s in decisions
        if not s.addition and s.head in entity and s.tail in entity
    ]
    links = [link for link in links if members[link[0]] != members[link[2]]]
    near = np.zeros(vocab.n_entities, bool)
    near[[node for link in links for node in link[::2] if members[node]]] = True
    held: dict[int, dict[str, str]] = {node: {} for node in np.flatnonzero(near).tolist()}
    for role, each in roles_of(vocab, facts, near).items():
        for node, other in zip(each.nodes.tolist(), each.others.tolist(), strict=True):
            held[node][role] = vocab.terms[other]
    restated = []
    for head, kind, tail in links:
        node, other = (head, tail) if members[head] else (tail, head)
        label = next(x for x in vocab.label_sets[vocab.label_set_of[node]] if x in hubs)
        hub, addition = hubs[label], [role_name(kind, node == tail), vocab.terms[other], ""]
        ends = {addition[0]: addition[1]} | held[node]
        if hub.head in ends and hub.tail in ends:
            pairs = [[role, term, ""] for role, term in held[node].items() if role in hub.roles]
            restated.append(
                Suggestion(
                    *("", "qualifier", "", 0.0, ends[hub.head], label, ends[hub.tail], "", ""),
                    *(pairs, addition, None, []),
                    hub=vars(hub),
                    node=vocab.terms[node] if vocab.terms[node].startswith('["node"') else None,
                )
            )
    return decisions + restated


def with_decisions(snapshot: Snapshot, decisions: list[Suggestion]) -> Snapshot:
    """Identity is worked out afresh, so a decision holds even if the graph's has changed."""
    additions = [each.addition for each in decisions if each.addition]
    values = [term for _, term, _ in additions if term.startswith('["value"')]
    vocab = snapshot.vocabulary.with_values(values, {})
    snapshot = replace(snapshot, vocabulary=vocab)
    entity, predicate = vocab.entity_numbers, vocab.predicate_numbers

    def rows(chosen: list[Suggestion]) -> Statements:
        pairs = [
            (row, predicate[key], entity[term])
            for row, each in enumerate(chosen)
            for key, term, _ in each.qualifiers
            if key in predicate and term in entity and (each.addition or key in each.identity)
        ]
        triples = [(entity[s.head], predicate[s.relation], entity[s.tail]) for s in chosen]
        keys = hash_texts(s.node or "" for s in chosen) * np.array(
            [bool(s.node) for s in chosen], bool
        )
        return placed(snapshot, replace(Statements.build(triples, pairs), places=keys))

    known = [
        s for s in decisions if s.head in entity and s.tail in entity and s.relation in predicate
    ]
    facts = rows([s for s in known if not s.addition or s.addition[0] in s.roles[:2]])
    added = {
        at: (predicate[s.addition[0]], entity[s.addition[1]])
        for at, s in enumerate(known)
        if s.addition and s.addition[0] in predicate and s.addition[1] in entity
    }
    bare = rows([known[at] for at in added])
    qualifiers = bare.without_qualifiers(bare.is_qualifier).with_qualifier(
        *np.array(list(added.values()), np.int64).reshape(-1, 2).T
    )
    facts = replace(snapshot.identity.of(facts), places=facts.places)
    return replace(
        snapshot,
        decided_facts=Statements.concat([snapshot.decided_facts, facts]),
        decided_qualifiers=Statements.concat([snapshot.decided_qualifiers, qualifiers]),
    )

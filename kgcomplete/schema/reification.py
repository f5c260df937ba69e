"""Intermediate nodes: finding the labels whose nodes are statements, and reading them so."""

import re
from dataclasses import dataclass, replace

import numpy as np

from kgcomplete.config.choices import Intermediate
from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Ints, Mask, distinct, distinct_pairs, hash_texts, runs
from kgcomplete.data.roles import HEAD, TAIL
from kgcomplete.data.schema import Reification, role_name, role_parts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import PROPERTY, Vocabulary
from kgcomplete.errors import InputError, require_known
from kgcomplete.schema.columns import words_in

_SINGLE = 0.95  # An end occurs once on a node, but for errors.
_PRESENT = 0.5  # And on most nodes.
_MOST_LINKS = 8
"""The mean over a label's nodes. A node with more is a thing of its own."""
_HEADS = {"from", "source", "src", "origin", "start", "subject", "departs", "sender", "head"}
_TAILS = {"to", "target", "dst", "dest", "destination", "end", "object", "arrives", "tail"}
_THINGS = re.compile(
    "user|person|customer|client|account|employee|member|patient|student|company|organi[sz]ation"
    "|product|item|device|entity"
)


@dataclass(frozen=True)
class Links:
    """The relationships in one role of a label's nodes: their rows, those nodes, the other ends."""

    rows: Ints
    nodes: Ints
    others: Ints

    def is_end(self, count: int) -> bool:
        holders = len(distinct(self.nodes))
        return holders >= _PRESENT * count and holders >= _SINGLE * len(self.nodes)


def roles_of(vocab: Vocabulary, facts: Statements, members: Mask) -> dict[str, Links]:
    roles = {}
    for incoming in (False, True):
        own, other = (facts.tails, facts.heads) if incoming else (facts.heads, facts.tails)
        rows = np.flatnonzero(members[own])
        for relation, at in runs(facts.relations[rows]):
            name = role_name(vocab.predicates[relation], incoming)
            roles[name] = Links(rows[at], own[rows[at]], other[rows[at]])
    return roles


def find_reified(
    snapshot: Snapshot, unnamed: list[str], keys: dict[str, list[str]], settings: Settings
) -> dict[str, Reification]:
    """The declared labels, and those unnamed ones that do nothing but join other nodes."""
    vocab, facts = snapshot.vocabulary, snapshot.facts
    declared = vocab.labelled(settings.statements)
    members = {label: vocab.labelled([label]) for label in (*settings.statements, *unnamed)}
    roles = {label: roles_of(vocab, facts, own) for label, own in members.items()}
    ends = {
        label: [role for role, links in roles[label].items() if links.is_end(int(own.sum()))]
        for label, own in members.items()
    }

    def touches(label: str, nodes: Mask, among: list[str] | None = None) -> bool:
        return any(nodes[roles[label][role].others].any() for role in among or roles[label])

    likely = [
        label
        for label in unnamed
        if len(ends[label]) >= 2
        and label not in {*settings.labels, *settings.statements, *vocab.predicates}
        and not _THINGS.fullmatch(label.lower())
        and sum(len(each.rows) for each in roles[label].values())
        <= _MOST_LINKS * members[label].sum()
        and all((facts.sizes[each.rows] == 2).all() for each in roles[label].values())
        and not touches(label, members[label] | declared)
    ]
    # An order is an end of its lines, so the lines are the statements.
    likely = [x for x in likely if not any(touches(y, members[x], ends[y]) for y in likely)]
    taken, reified = np.zeros(vocab.n_entities, bool), {}
    for label in [*settings.statements, *sorted(likely, key=lambda x: -members[x].sum())]:
        if (taken & members[label]).any() or touches(label, taken | members[label]):
            if label in settings.statements:
                raise InputError(
                    f"{label} nodes cannot be statements: some are, or link to, nodes that are "
                    "statements too. Exclude those relationships, or make it an ordinary label."
                )
        elif members[label].any():
            taken |= members[label]
            chosen = settings.statements.get(label, Intermediate())
            head, tail = _ends(label, roles[label], ends[label], chosen)
            others = [role for role in roles[label] if role not in (head, tail)]
            reified[label] = Reification(head, tail, others, keys.get(label, []))
    for label in reified.keys() & set(vocab.predicates):
        raise InputError(
            f"{label!r} cannot be read as statements: a type or key has that name too."
        )
    return reified


def _ends(label: str, roles: dict[str, Links], ends: list[str], chosen: Intermediate) -> list[str]:
    """Roles called like ends come first, and then those with the most different nodes."""

    def lean(role: str) -> int:
        named = set(words_in(role))
        return 2 * bool(named & _TAILS) - 2 * bool(named & _HEADS) - role_parts(role)[1]

    given = [role_named(label, end, roles) if end else None for end in (chosen.head, chosen.tail)]
    free = [role for role in ends if role not in given]
    free.sort(key=lambda role: (lean(role) in (0, -1), -len(distinct(roles[role].others))))
    free = sorted(free[: given.count(None)], key=lambda role: (lean(role), role))
    if len(free) < given.count(None) or (given[0] and given[0] == given[1]):
        raise InputError(
            f"Set two different roles as head and tail in [statements.{label}]. "
            f"Its nodes have: {', '.join(roles) or 'none'}."
        )
    return [role or free.pop(0) for role in given]


def role_named(label: str, text: str, roles: dict[str, Links] | list[str]) -> str:
    """The arrow may be left out where only one direction occurs."""
    role = text if text in roles or role_name(text, True) not in roles else role_name(text, True)
    require_known([role], roles, f"No {label} node has the role")
    return role


def fold(snapshot: Snapshot, label: str, shape: Reification) -> Snapshot:
    """Replace a label's nodes, with their relationships and properties, by statements."""
    vocab, facts, attributes = snapshot.vocabulary, snapshot.facts, snapshot.attributes
    members = vocab.labelled([label])
    nodes, roles = np.flatnonzero(members), roles_of(vocab, facts, members)
    holders, keys, values = attributes.triples[members[attributes.heads]].T
    plain = {key: vocab.predicates[key].removeprefix(PROPERTY) for key in distinct(keys).tolist()}
    named = {name: name for name in (label, *plain.values())} | {r: role_parts(r)[0] for r in roles}
    vocab = vocab.with_values([], named)
    number = vocab.predicate_numbers

    ends, counts = np.zeros((2, 2, len(nodes)), np.int64)
    for end, role in ((HEAD, shape.head), (TAIL, shape.tail)):
        at, others = distinct_pairs(np.searchsorted(nodes, roles[role].nodes), roles[role].others)
        ends[end, at], counts[end] = others, np.bincount(at, minlength=len(nodes))
    is_endless = counts.sum(0) == 0
    ends = np.where(is_endless, nodes, np.where(counts, ends, ends[::-1]))
    parts = [(holders, np.array([number[plain[key]] for key in keys.tolist()], np.int64), values)]
    parts += [
        (roles[r].nodes, np.full(len(roles[r].nodes), number[r]), roles[r].others)
        for r in shape.roles
    ]
    owners, keys, values = map(np.concatenate, zip(*parts, strict=True))
    node_terms = [vocab.terms[node] for node in nodes]
    has_key = np.array([term.startswith('["node"') for term in node_terms])
    triples = np.column_stack([ends[HEAD], np.full(len(nodes), number[label]), ends[TAIL]])
    qualifiers = np.column_stack([np.searchsorted(nodes, owners), keys, values])
    places = hash_texts(node_terms) * has_key
    statements = replace(Statements.build(triples, qualifiers), places=places)

    def added(table: Statements, heads: int, tails: int) -> Statements:
        own = (counts[HEAD] == heads) & (counts[TAIL] == tails)
        own |= is_endless & has_key & (heads != tails)  # A suggestion can find it by its key.
        return Statements.concat([table, statements.take(own)])

    endless = int(np.sum(is_endless & ~has_key))
    unusable = endless + int(np.sum(counts.max(0) > 1))
    reason = f"{label} nodes with neither {shape.head} nor {shape.tail}, or with one of them twice"
    return replace(
        snapshot,
        vocabulary=vocab,
        facts=added(facts.take(~members[facts.heads] & ~members[facts.tails]), 1, 1),
        attributes=attributes.take(~members[attributes.heads]),
        headless=added(snapshot.headless, 0, 1),
        tailless=added(snapshot.tailless, 1, 0),
        endless=snapshot.endless | ({label: endless} if endless else {}),
        statement_nodes=sorted(
            snapshot.statement_nodes + np.array(node_terms, object)[has_key].tolist()
        ),
        left_out=snapshot.left_out | ({reason: unusable} if unusable else {}),
    )

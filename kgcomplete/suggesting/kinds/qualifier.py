"""Something missing on a statement that exists: a property, or a link of its intermediate node.

That link may be the node's head or its tail. `suggesting/gaps` finds those.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kgcomplete.config.privacy import Privacy
from kgcomplete.data import arrays, terms
from kgcomplete.data.arrays import Hashes, Ints, Mask, among, mix, rank_within
from kgcomplete.data.feedback import Feedback
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import ENDS, HEAD, KEY, TAIL, is_key, position_of, predicate_of
from kgcomplete.data.schema import role_parts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.wording import Detail, statement_fields
from kgcomplete.errors import ConflictError
from kgcomplete.graph.edit import lookup
from kgcomplete.graph.edit.editor import Change, Editor, Verdict
from kgcomplete.graph.edit.lookup import Between, LiveStatement, Match, Pair, Parallels
from kgcomplete.graph.edit.values import Property
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting.candidates import ANSWERS, Candidates
from kgcomplete.suggesting.kinds.addition import Addition
from kgcomplete.suggesting.kinds.base import Nodes
from kgcomplete.suggesting.kinds.fact import Fact
from kgcomplete.suggesting.kinds.statement import StatementSuggestion
lazy from kgcomplete.suggesting.constraints import Constraints
lazy from kgcomplete.suggesting.generator import CandidateGenerator

_TASK = "Finding qualifiers"


@dataclass(frozen=True, kw_only=True)
class Qualifier(Addition, StatementSuggestion):
    """Its `qualifiers` are those that its statement has, which tell that from parallel ones.

    In arrays, it is its statement with the new qualifier in the last slot.

    Attributes:
        node: The term of the statement's intermediate node, if that has a key.
        is_alone: Whether no other statement had the identity of the qualified one.
    """

    kind, completes = "qualifier", "qualifier key"

    node: str | None = None
    is_alone: bool = False

    @property
    def role(self) -> str | None:
        """The role that it adds to an intermediate node, if it does."""
        return self.addition.key if self.addition.key in self.roles else None

    @property
    def end(self) -> int | None:
        """`HEAD` or `TAIL`, if that role is one of the statement's ends."""
        ends = self.reification.ends if self.reification else ()
        return ends.index(self.addition.key) if self.addition.key in ends else None

    # What to hide.

    @classmethod
    def is_target(cls, roles: Ints) -> Mask:
        return is_key(roles)

    @classmethod
    def hide(
        cls, snapshot: Snapshot, share: float, splitter: Splitter, purpose: str
    ) -> tuple[Snapshot, Statements]:
        """An identifying qualifier is hidden no more often than its relation lacks it."""
        facts = snapshot.facts
        identifying = np.flatnonzero(snapshot.identity.marks(facts) & facts.is_qualifier)
        relations = facts.relations[facts.owners[identifying]]
        shares = np.full(len(facts.roles), share)
        pairs = mix(relations, facts.roles[identifying])
        _, pair, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        lacking = 1 - counts[pair] / np.bincount(facts.relations)[relations]
        shares[identifying] = np.minimum(lacking, share)
        slots = facts.is_qualifier & (splitter.draw_slots(snapshot, purpose) < shares)
        bare, keys = facts.without_qualifiers(slots), predicate_of(facts.roles[slots])
        hidden = bare.take(facts.owners[slots]).with_qualifier(keys, facts.entities[slots])
        return snapshot.with_facts(bare), hidden

    @classmethod
    def test_queries(cls, hidden: Statements, visible: Snapshot) -> tuple[Queries, Mask]:
        return Queries(hidden, hidden.lasts), np.ones(len(hidden), bool)

    @classmethod
    def hit_keys(cls, statements: Statements, snapshot: Snapshot) -> Hashes:
        return statements.row_keys()

    # Candidates and constraints.

    @classmethod
    def searches(cls) -> dict[str, Callable[[CandidateGenerator], Candidates]]:
        return {cls.kind: _search}

    @classmethod
    def popular(cls, snapshot: Snapshot, count: int) -> Statements:
        """Each relation's commonest value under each key, on all of that relation's statements."""
        facts, sizes = snapshot.facts, np.bincount(snapshot.facts.relations)
        owners, keys, answers = facts.qualifiers.T
        rows = np.column_stack([facts.relations[owners], keys, answers])
        rows, times = np.unique(rows, axis=0, return_counts=True)
        relations, keys, answers = rows.T
        best = np.argsort(-times / sizes[relations], kind="stable")
        best = best[rank_within(mix(relations, keys)[best]) == 0]
        best = best[np.cumsum(sizes[relations[best]]) - sizes[relations[best]] < 100 * count]
        which, at = arrays.spread(
            (np.cumsum(sizes) - sizes)[relations[best]], sizes[relations[best]]
        )
        holders = facts.take(np.argsort(facts.relations, kind="stable")[at])
        return holders.with_qualifier(keys[best[which]], answers[best[which]])

    @classmethod
    def filled_slots(cls, statements: Statements) -> Ints:
        return statements.lasts[:, None]

    @classmethod
    def allowed(cls, statements: Statements, constraints: Constraints) -> Mask:
        snapshot, last = constraints.snapshot, statements.lasts
        taken = [
            table.piecewise(lambda rows: rows.qualifier_keys()[rows.is_qualifier])
            for table in (snapshot.facts, snapshot.decided_qualifiers)
        ]
        makes_a_double = snapshot.identity.marks(statements)[last] & constraints.exists(statements)
        return np.asarray(
            constraints.can_play(statements.roles[last], statements.entities[last])
            & constraints.is_usable[statements.heads]
            & constraints.is_usable[statements.tails]
            & ~constraints.is_full(statements, cls.filled_slots(statements))
            & ~among(cls.duplicate_keys(statements, constraints), np.concatenate(taken))
            & ~makes_a_double
        )

    @classmethod
    def duplicate_keys(cls, statements: Statements, constraints: Constraints) -> Hashes:
        return statements.qualifier_keys()[statements.lasts]

    @classmethod
    def rule_out(cls, decided: Sequence[Self], snapshot: Snapshot) -> Snapshot:
        """A decision on an end is one on the whole statement that it would make."""
        keys, entities = snapshot.vocabulary.predicate_numbers, snapshot.vocabulary.entity_numbers

        def statements(chosen: Sequence[Self]) -> Statements:
            return snapshot.statements_of([
                (s.head, s.relation, s.tail, [(k, term) for k, term, _ in s.qualifiers], s.node)
                for s in chosen
            ])  # fmt: skip

        known = [s for s in decided if s.addition.key in keys and s.answer in entities]
        own = statements(known)
        added = own.without_qualifiers(own.is_qualifier).with_qualifier(
            np.array([keys[s.addition.key] for s in known], np.int64),
            np.array([entities[s.answer] for s in known], np.int64),
        )
        ends = statements([
            replace(s, head=s.answer, tail=s.answer) if s.node in (s.head, s.tail) else s
            for s in decided
            if s.end is not None
        ])  # fmt: skip
        qualifiers = Statements.concat([snapshot.decided_qualifiers, added])
        return replace(snapshot.with_decided_facts(ends), decided_qualifiers=qualifiers)

    # Wording.

    @classmethod
    def described(
        cls, candidates: Candidates, generator: CandidateGenerator
    ) -> Iterator[dict[str, Any]]:
        """The model saw binned values. Each is told with the exact ones that its statement has."""
        vocab, exact = generator.snapshot.vocabulary, generator.model_input.exact
        statements, blanks = candidates.statements, candidates.queries.slots
        nodes = exact.statement_nodes
        node_at = dict(zip(arrays.hash_texts(nodes).tolist(), nodes, strict=True))
        owners = _exact_statements(candidates, generator)
        for slot, (own, is_alone) in zip(blanks, owners, strict=True):
            role, value = statements.roles[slot], statements.entities[slot]
            end = None if is_key(role) else position_of(role)
            fields = statement_fields(exact.vocabulary, own, 0, blank=end)
            if end is None:
                addition = Detail.of(vocab, statements, slot)
            else:
                key = exact.schema.reified[fields["relation"]].ends[end]
                addition = Detail.named(key, vocab.terms[value], vocab.distinct_names[value])
                fields |= {ENDS[end]: addition.term, f"{ENDS[end]}_name": vocab.names[value]}
            yield fields | {
                "text": f"{fields['text']} should have {addition.text}",
                "addition": addition,
                "is_one_of_many": end is None and not generator.constraints.single[role],
                "identity": exact.schema.identity.get(fields["relation"], []),
                "node": node_at.get(int(own.all_places[0])),
                "is_alone": is_alone,
            }

    def reworded(self, names: Mapping[str, str]) -> Self:
        own, addition = super().reworded(names), self.addition.reworded(names)
        return replace(own, text=f"{own.text} should have {addition.text}", addition=addition)

    # Storage.

    @property
    def own_node(self) -> str | None:
        return self.node

    def with_nodes(self, now: Mapping[str, str]) -> Self:
        node = self.node and now.get(self.node, self.node)
        node = node if node and terms.key_of(node) else None
        return replace(super().with_nodes(now), addition=self.addition.moved(now), node=node)

    def without_hidden(self, privacy: Privacy) -> Self:
        own, node_key = super().without_hidden(privacy), terms.key_of(self.node or "")
        is_named = node_key and all(self.may_read(key, privacy) for key in node_key)
        return own if is_named else replace(own, node=None)

    def edge_properties(self) -> tuple[dict[str, Any], list[Property]]:
        plain, typed = super().edge_properties()
        plain["statement"] = [each.text for each in self.qualifiers]
        if self.role:
            type, incoming = role_parts(self.role)
            plain |= {"key": type, "direction": "in" if incoming else "out"}
        return plain, typed

    def edge_nodes(self, start: str, end: str) -> dict[str, str]:
        """A role's edge runs from the intermediate node to the answer."""
        if not self.role:
            return super().edge_nodes(start, end)
        return {self.answer: end} | ({self.node: start} if self.node else {})

    def feedback(self, confidence: float, is_right: bool) -> Feedback:
        about = self.kind, self.addition.key, self.head, self.answer
        if self.end is not None:  # An end is a role of the relation itself.
            about = Fact.kind, self.relation, self.head, self.tail
        return Feedback(*about, confidence, self.missing_share, is_right)

    # Meeting the live graph.

    def between(self, nodes: Nodes) -> Between:
        """The end that is there, or else the node itself, stands in for one that is missing."""
        head = nodes[self.tail if self.end == HEAD else self.head]
        tail = nodes[self.head if self.end == TAIL else self.tail]
        return Between(head, tail, self.relation, False, lookup.holders_of(self.is_node))

    def match(self, parallels: Parallels | None, nodes: Nodes) -> Match:
        had = frozenset(self.live_pair(key, term, nodes) for key, term, _ in self.qualifiers)
        found = self._statements(parallels, had, nodes) if parallels else []
        if len(found) != 1:
            return Match("ambiguous" if found else "statement_changed")
        (own,) = found
        key, value = addition = self.live_pair(self.addition.key, self.answer, nodes)
        rivals = own.pairs - own.accepted if self.is_one_of_many else own.pairs
        gained = frozenset(term for _, term in lookup.under(rivals - had, [key]))
        if addition in own.pairs:
            outcome = "exists"
        elif gained:
            outcome = "other_value"
        else:
            outcome = "reserved" if own.has_foreign_marks and not self.role else lookup.OPEN
        edge = (own.element, value) if self.role else (nodes[self.head], nodes[self.tail])
        rest = sorted((k, v) for k, v in self._seen_of(own) - own.accepted if k != key)
        return Match(outcome, *edge, [own.element, terms.digest(rest)], gained)

    def _statements(
        self, parallels: Parallels, had: frozenset[Pair], nodes: Nodes
    ) -> list[LiveStatement]:
        """Those that may be its own: they hold what that one `had`, apart from what we added."""
        key = self.addition.key
        if self.node:
            needed = {(k, terms.value_term(part)) for k, part in terms.key_of(self.node).items()}
        else:
            needed = {(k, value) for k, value in had if k != key or key in self.identity}
        ends = zip(self.roles, (nodes[self.head], nodes[self.tail]), strict=False)
        itself = self.node and nodes.get(self.node)
        needed |= {(role, other) for role, other in ends if role != self.role and other != itself}
        found = [each for each in parallels.holding(needed) if not each.is_negated]
        if self.node or (self.is_alone and len(found) == 1):
            return found
        exact, alike = [], []
        for each in found:
            changed = {name for name, _ in (self._seen_of(each) ^ had) - each.accepted}
            if changed <= {"negated"}:
                exact.append(each)
            elif changed <= {"negated", key}:
                alike.append(each)
            if len(exact) > 1:
                break
        return exact or alike[:1]

    def _seen_of(self, found: LiveStatement) -> frozenset[Pair]:
        """Those of a statement's pairs that the model saw."""
        if self.keys is None:
            return found.pairs
        roles = self.reification.roles if self.reification else []
        return lookup.under(found.pairs, {*self.keys, *roles, self.addition.key})

    # Accepting and undoing.

    @property
    def links_answer(self) -> bool:
        return bool(self.role)

    def corrected(self, term: str) -> Self:
        end: dict[str, Any] = {} if self.end is None else {ENDS[self.end]: term}
        return replace(super().corrected(term), **end)

    def carry_out(
        self, editor: Editor, nodes: Nodes, verdict: Verdict, pin: list[str] | None
    ) -> Change:
        if verdict.properties:
            raise ConflictError("further properties can be set only on a new fact")
        if terms.is_range(self.answer):
            return self._made_exact(editor, verdict.value).carry_out(editor, nodes, verdict, pin)
        if (found := self.match_now(editor, nodes)).pin:
            editor.lock(found.pin[0], bool(self.reification))
            found = self.match_now(editor, nodes)
        if not found.is_to_do():
            return {}
        if not found.pin or pin not in (None, [], found.pin):
            raise ConflictError(lookup.OBSTACLES["statement_changed"])
        element, _ = found.pin
        if not self.role:
            return self._set_property(editor, element)
        link = editor.link_role(element, self.role, nodes[self.answer], self.provenance(verdict))
        digest = editor.contents(link, is_node=False).digest
        type, _ = role_parts(self.role)
        return {"element": link, "type": type, "is_node": False, "digest": digest}


def _search(generator: CandidateGenerator) -> Candidates:
    """Ask for a value wherever a statement seems to lack a key."""
    statements, keys, rates, times_had = generator.open_keys(generator.max_queries // 2)
    if not len(statements):
        return Candidates.none()
    blanks = statements.with_qualifier(keys, statements.heads)
    queries, most = Queries(blanks, blanks.lasts), generator.max_queries
    rows, answers, features = generator.answer(_TASK, queries, rates, ANSWERS // 2, most)
    columns = [features, np.log1p(times_had[rows])]
    return Candidates.of(queries[rows].filled(answers), columns, queries.roles[rows])


def _exact_statements(
    candidates: Candidates, generator: CandidateGenerator
) -> Iterator[tuple[Statements, bool]]:
    """Each one's statement as the graph has it, and whether no other has the same identity."""
    binned, model_input, queries = generator.snapshot, generator.model_input, candidates.queries
    statements, positions = candidates.statements, position_of(queries.roles)
    before = queries.filled(np.where(positions == HEAD, statements.tails, statements.heads))
    keys = before.without_qualifiers(among(np.arange(len(before.roles)), queries.slots)).row_keys()
    exact, origins = model_input.exact, model_input.origins
    sources = {
        HEAD: (exact.headless, _first_rows(binned.headless, keys)),
        TAIL: (exact.tailless, _first_rows(binned.tailless, keys)),
        KEY: (exact.facts, origins[_first_rows(binned.facts, keys) % len(origins)]),
    }
    identities = {at: np.sort(t.triple_keys() + t.all_places) for at, (t, _) in sources.items()}
    for number, position in enumerate(positions.tolist()):
        (table, rows), alike = sources[position], identities[position]
        own = table.take(rows[number : number + 1])
        (key,) = own.triple_keys() + own.all_places
        yield own, bool(alike.searchsorted(key, "right") - alike.searchsorted(key) == 1)


def _first_rows(table: Statements, keys: Hashes) -> Ints:
    rows = np.flatnonzero(among(every := table.row_keys(), keys))
    known, first = np.unique(every[rows], return_index=True)
    return np.append(rows[first], 0)[arrays.find(known, keys)]

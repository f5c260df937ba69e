"""A missing statement: a relationship, or an intermediate node with its links."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from kgcomplete.data import arrays, terms
from kgcomplete.data.arrays import Floats, Hashes, Ints, Mask, among, mix, rank_within
from kgcomplete.data.feedback import Feedback
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import ENDS, HEAD, TAIL, is_key, position_of, predicate_of, role_of
from kgcomplete.data.schema import role_parts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.wording import name_text, statement_fields
from kgcomplete.errors import ConflictError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.graph.edit import values
from kgcomplete.graph.edit.editor import Change, Editor, Verdict
from kgcomplete.graph.edit.lookup import OPEN, TRUE, Between, Match, Parallels, holders_of, under
from kgcomplete.graph.edit.values import Property
from kgcomplete.graph.identity import holders
from kgcomplete.learn.split import Splitter, unlinked
from kgcomplete.suggesting.candidates import ANSWERS, LEAST_QUERIES, LOG_FLOOR, PRIOR, Candidates
from kgcomplete.suggesting.kinds.base import Nodes
from kgcomplete.suggesting.kinds.statement import StatementSuggestion
lazy from kgcomplete.suggesting.constraints import Constraints
lazy from kgcomplete.suggesting.generator import CandidateGenerator

_TASK = "Finding facts"
_KEYED = "keyed"
_SMOOTHING = 0.3  # Lets an end be asked about with qualifiers that none of its facts has yet.


@dataclass(frozen=True, kw_only=True)
class Fact(StatementSuggestion):
    """Its `qualifiers` are those that it is likely to have.

    Attributes:
        inverse: The relation that says the same from tail to head, if there is one.
        is_either_way: Whether it exists if its reverse does.
        single: `tail` if its head may have only one, and `head` for the reverse.
    """

    kind, completes = "fact", "relation"

    inverse: str | None = None
    is_either_way: bool = False
    single: list[str] = field(default_factory=list)

    # What to hide.

    @classmethod
    def is_target(cls, roles: Ints) -> Mask:
        return ~is_key(roles)

    @classmethod
    def hide(
        cls, snapshot: Snapshot, share: float, splitter: Splitter, purpose: str
    ) -> tuple[Snapshot, Statements]:
        is_hidden = splitter.draw_facts(snapshot, purpose) < share
        return snapshot.with_facts(snapshot.facts.take(~is_hidden)), snapshot.facts.take(is_hidden)

    @classmethod
    def test_queries(cls, hidden: Statements, visible: Snapshot) -> tuple[Queries, Mask]:
        """Both ends of each identity. A visible link between the same two nodes is a leak."""
        facts = visible.identity.of(hidden)
        facts = facts.take(np.sort(np.unique(facts.content_keys(), return_index=True)[1]))
        queries = Queries(facts, np.flatnonzero(~facts.is_qualifier))
        return queries, unlinked(facts, visible)[queries.rows]

    @classmethod
    def hit_keys(cls, statements: Statements, snapshot: Snapshot) -> Hashes:
        return snapshot.identity.keys(statements)

    # Candidates and constraints.

    @classmethod
    def searches(cls) -> dict[str, Callable[[CandidateGenerator], Candidates]]:
        return {cls.kind: _search_triples, _KEYED: _search_keyed}

    @classmethod
    def search_for(cls, target: int, snapshot: Snapshot) -> str:
        """A keyed fact is one that qualifiers help to identify, as an airline does a route."""
        return _KEYED if target in snapshot.identity.keyed_targets else cls.kind

    @classmethod
    def popular(cls, snapshot: Snapshot, count: int) -> Statements:
        """The triples whose ends play their roles most often, for the size of their relation."""
        facts, triples, scores, most = snapshot.facts, [], [], 3 * count
        for relation in arrays.distinct(facts.relations):
            own = facts.relations == relation
            heads, as_head = _by_count(facts.heads[own])
            tails, as_tail = _by_count(facts.tails[own])
            # The best n products all have ranks whose own product is at most n.
            widths = np.minimum(most // np.arange(1, len(heads) + 1), len(tails))
            head, tail = arrays.spread(np.zeros(len(heads), np.int64), widths)
            score = as_head[head] * as_tail[tail] / own.sum()
            best = np.argsort(-score, kind="stable")[:most]
            found = np.column_stack([heads[head], np.full(len(head), relation), tails[tail]])
            triples.append(found[best])
            scores.append(score[best])
        best = np.argsort(-np.concatenate(scores), kind="stable")[: 50 * count]
        return Statements.build(np.concatenate(triples)[best])

    @classmethod
    def filled_slots(cls, statements: Statements) -> Ints:
        return np.column_stack([statements.starts + HEAD, statements.starts + TAIL])

    @classmethod
    def allowed(cls, statements: Statements, constraints: Constraints) -> Mask:
        snapshot, has = constraints.snapshot, constraints.has
        ruled = Statements.concat([snapshot.negated, snapshot.decided_facts])
        refused = ruled.take(~has(ruled, snapshot.facts))
        is_taken = has(statements, snapshot.facts, ruled, constraints.inverses(refused))
        is_taken |= constraints.is_full(statements, cls.filled_slots(statements))
        # An intermediate node that lacks an end may be this very fact.
        for end, unfinished, other in (
            (HEAD, snapshot.headless, statements.tails),
            (TAIL, snapshot.tailless, statements.heads),
        ):
            is_taken |= has(Queries(statements, statements.starts + end).filled(other), unfinished)
        return constraints.fits(statements) & ~is_taken

    @classmethod
    def duplicate_keys(cls, statements: Statements, constraints: Constraints) -> Hashes:
        return constraints.undirected_keys(statements)

    @classmethod
    def rule_out(cls, decided: Sequence[Self], snapshot: Snapshot) -> Snapshot:
        rows = [(s.head, s.relation, s.tail, s.identifying, None) for s in decided]
        return snapshot.with_decided_facts(snapshot.statements_of(rows))

    # Wording.

    @classmethod
    def described(
        cls, candidates: Candidates, generator: CandidateGenerator
    ) -> Iterator[dict[str, Any]]:
        vocab, schema = generator.snapshot.vocabulary, generator.snapshot.schema
        single, redundancy = generator.constraints.single, generator.constraints.redundancy
        facts = generator.with_likely_qualifiers(candidates.statements)
        stored_once = generator.model_input.stored_once
        for row, relation in enumerate(facts.relations):
            name, inverse = vocab.predicates[relation], redundancy.inverse_of(relation)
            yield statement_fields(vocab, facts, row) | {
                "identity": [k for k in schema.identity.get(name, []) if k not in schema.ranged],
                "inverse": None if inverse is None else vocab.predicates[inverse],
                "is_either_way": name in stored_once,
                "single": [side for end, side in ENDS.items() if single[role_of(relation, end)]],
            }

    @property
    def answer(self) -> str:
        return self.tail

    @property
    def caption(self) -> str:
        return name_text(self.relation)

    # Storage.

    @property
    def synonym_ids(self) -> list[str]:
        return [self.id_as(self.tail, self.inverse, self.head)] if self.inverse else []

    def edge_properties(self) -> tuple[dict[str, Any], list[Property]]:
        return {"qualifiers": [each.text for each in self.qualifiers]}, []

    def feedback(self, confidence: float, is_right: bool) -> Feedback:
        about = self.kind, self.relation, self.head, self.tail
        return Feedback(*about, confidence, self.missing_share, is_right)

    # Meeting the live graph.

    def between(self, nodes: Nodes) -> Between:
        ends = nodes[self.head], nodes[self.tail]
        return Between(*ends, self.relation, self.is_either_way, holders_of(self.is_node))

    def match(self, parallels: Parallels | None, nodes: Nodes) -> Match:
        head, tail = nodes[self.head], nodes[self.tail]
        orders = [(head, tail), (tail, head)] if self.is_either_way else [(head, tail)]
        ends = [set(zip(self.roles, order, strict=False)) for order in orders]
        identity = {self.live_pair(*each, nodes) for each in self.identifying}
        same = [
            each
            for each in (parallels.holding(()) if parallels else ())
            if any(links <= each.pairs for links in ends)
            # A statement that lacks its identifying qualifiers may be this one.
            and (identity <= each.pairs or under(each.pairs, self.identity) <= identity)
        ]
        outcome = "negated" if any(each.is_negated for each in same) else "exists"
        return Match(outcome if same else OPEN, head, tail)

    @property
    def has_rivals(self) -> bool:
        return bool(self.single)

    @classmethod
    def fates(
        cls, suggestions: Sequence[Self], matches: Sequence[Match], run: Run, nodes: Nodes
    ) -> list[bool | None]:
        fates, taken = (
            super().fates(suggestions, matches, run, nodes),
            _taken(suggestions, run, nodes),
        )
        return [False if fate is None and at in taken else fate for at, fate in enumerate(fates)]

    # Accepting. To undo it is to delete what was made.

    def corrected(self, term: str) -> Self:
        """Qualifiers that were likely for another tail are dropped."""
        kept = [each for each in self.qualifiers if each.key in self.identity]
        return replace(self, tail=term, qualifiers=kept)

    def carry_out(
        self, editor: Editor, nodes: Nodes, verdict: Verdict, pin: list[str] | None
    ) -> Change:
        contested = {self.head, self.tail} if "head" in self.single else {self.head}
        for term in sorted(nodes.keys() & contested):
            editor.lock(nodes[term], is_node=True)
        if not self.match_now(editor, nodes).is_to_do():
            return {}
        for side in _taken([self], editor.run, nodes).values():
            who = self.head_name if side == "tail" else self.tail_name
            raise ConflictError(f"{who} has another {self.relation} now, and may have only one")
        change: Change = {"type": self.relation, "is_node": bool(self.reification)}
        marks, given = self.provenance(verdict), self.conventions(editor).typed(verdict.properties)
        properties = self._likely_properties(editor, verdict) + given
        if self.reification:
            change["key"] = key = self._new_key(self.reification.key, editor, verdict)
            properties = [each for each in properties if each[0] not in key]
            properties += values.properties_of(key.items(), [])
            change["element"] = node = editor.create_node(self.relation, properties, marks)
            links = [*zip(self.reification.ends, (self.head, self.tail), strict=True)]
            links += [(role, term) for role, term, _ in self.qualifiers if role in self.roles]
            for role, term in links:
                editor.link_role(node, role, nodes[term], marks)
        else:
            start, end = nodes[self.head], nodes[self.tail]
            change["element"] = editor.link(start, self.relation, end, properties, marks)
        return self._finished(editor, change, given)

    def _likely_properties(self, editor: Editor, verdict: Verdict) -> list[Property]:
        """A range is no value, and what the curator gave comes first."""
        pairs = [
            (key, values.writable(editor.run, term))
            for key, term, _ in self.qualifiers
            if not (key in self.roles or key in verdict.properties or terms.is_range(term))
        ]
        type_of = self.conventions(editor).type_of
        return values.properties_of(pairs, [k for k, _ in pairs if type_of(k).startswith("LIST")])

    def _new_key(
        self, names: list[str], editor: Editor, verdict: Verdict
    ) -> dict[str, terms.Value]:
        given = verdict.properties if verdict.key is None else verdict.key
        key = self.conventions(editor).node_key(names, given)
        term = terms.node_term(self.relation, key)
        if key and holders(editor.run, [term], editor.screen)[term]:
            raise ConflictError(f"another {self.relation} node has that key")
        return key

    def complete(self, editor: Editor, change: Change, given: Mapping[str, Any]) -> Change:
        if not (element := editor.unedited(self.id, change)):
            return super().complete(editor, change, given)
        properties = self.conventions(editor).typed(given)
        editor.on("edit/add_properties", element, change["is_node"], row={"properties": properties})
        return self._finished(editor, change | {"element": element}, properties)

    def _finished(self, editor: Editor, change: Change, given: list[Property]) -> Change:
        """Note the contents that an undo expects, and which usual properties the fact lacks."""
        now = editor.contents(change["element"], change["is_node"])
        has = {key for key, _ in now.pairs} | set(now.lists)
        if lacking := [key for key in self.conventions(editor).usual_keys() if key not in has]:
            editor.remarks.append(
                f"it lacks {', '.join(lacking)}, which every other {self.relation} has; "
                f"accept it again with --set {lacking[0]}=VALUE"
            )
        typed = {key: own if is_list else own[0] for key, own, is_list in given}
        every = change.get("properties", {}) | typed
        change = change | {"digest": now.digest} | ({"properties": every} if every else {})
        return self.change_without_hidden(change, editor.privacy)


def _taken(facts: Sequence[Fact], run: Run, nodes: Nodes) -> dict[int, str]:
    """By their numbers, those that the graph has with another node on a `single` side."""
    rows = defaultdict[str, list[dict[str, Any]]](list)
    for number, fact in enumerate(facts):
        for side in fact.single:
            order = 1 if side == "tail" else -1
            kept, suggested = (nodes[fact.head], nodes[fact.tail])[::order]
            row = {"number": number, "side": side, "relation": fact.relation}
            row |= {"kept": kept, "suggested": suggested}
            if fact.reification:
                roles = [role_parts(role) for role in fact.reification.ends][::order]
                rows["edit/find_other_role"].append(row | {"roles": roles})
            else:
                is_outward = None if fact.is_either_way else side == "tail"
                rows["edit/find_other_end"].append(row | {"is_outward": is_outward})
    found = (run(statement(query), rows=own, true=TRUE) for query, own in rows.items())
    return {number: side for own in found for number, side in own}


def _by_count(entities: Ints) -> tuple[Ints, Ints]:
    found, counts = np.unique(entities, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return found[order], counts[order]


def _missing_inverses(generator: CandidateGenerator, targets: Ints) -> Statements:
    """These are easy to restore, however complete their ends look."""
    implied = generator.constraints.implied
    implied = implied.take(among(role_of(implied.relations, HEAD), targets))
    allowed = np.flatnonzero(Fact.allowed(implied, generator.constraints))
    return implied.take(allowed[: generator.max_queries // 4])


def _search_triples(generator: CandidateGenerator) -> Candidates:
    """Ask for the other end wherever an entity seems to lack a relationship."""
    targets = np.setdiff1d(generator.targets, generator.snapshot.identity.keyed_targets)
    targets = targets[Fact.is_target(targets)]
    entities, roles = generator.open_roles(targets)
    inverses = _missing_inverses(generator, targets)
    entities, roles = arrays.distinct_pairs(
        np.append(entities, inverses.heads), np.append(roles, role_of(inverses.relations, HEAD))
    )
    fit = generator.constraints.can_play(roles, entities)
    return triples_at(generator, entities[fit], roles[fit], ANSWERS, 2 * generator.max_queries)


def triples_at(
    generator: CandidateGenerator, entities: Ints, roles: Ints, answers: int, most: int
) -> Candidates:
    """Candidates in which these entities play these roles, each from its more telling end."""
    if not len(entities):
        return Candidates.none()
    blanks = Statements.build(np.column_stack([entities, predicate_of(roles), entities]))
    queries = Queries(blanks, blanks.starts + np.where(position_of(roles) == HEAD, TAIL, HEAD))
    rates = generator.open_rate(entities, roles)
    rows, answer, features = generator.answer(_TASK, queries, rates, answers, most)
    triples, asked = queries[rows].filled(answer), queries.roles[rows]

    # A triple that was found from both ends is kept once, and is told what the other end said.
    keys = triples.triple_keys()
    turn = rank_within(keys)
    repeats = np.flatnonzero(turn == 1)[np.argsort(keys[turn == 1])]
    repeat = arrays.find(keys[repeats], keys)
    other_prior = np.append(features[repeats, PRIOR], LOG_FLOOR)[repeat]
    other_rate = generator.open_rate(answer, asked).clip(LOG_FLOOR)
    other_was_asked = among(mix(answer, asked), mix(entities, roles))
    columns = [features, other_prior, other_rate, other_was_asked, other_was_asked & (repeat < 0)]
    found = Candidates.of(triples, columns, asked, generator.constraints.is_implied(triples))
    return found.take(turn == 0)


def _search_keyed(generator: CandidateGenerator) -> Candidates:
    """Ask for further ends wherever an end and identifying qualifiers already go together."""
    identity, facts = generator.snapshot.identity, generator.snapshot.facts
    targets = np.intersect1d(generator.targets, identity.keyed_targets)
    if not len(targets):
        return Candidates.none()
    inverses = _missing_inverses(generator, targets)
    known = identity.of(facts.take(among(role_of(facts.relations, HEAD), targets)))
    queries = Queries.every(Statements.concat([inverses, known]))
    queries = queries[identity.is_whole(queries.statements)[queries.rows] & ~is_key(queries.roles)]
    queries = queries[np.unique(queries.keys(), return_index=True)[1]]
    order = np.lexsort((-_keyed_rates(generator, queries), queries.rows >= len(inverses)))
    most = min(generator.max_queries, max(len(known), LEAST_QUERIES))
    return keyed_at(generator, queries[order[:most]], 2 * ANSWERS, most)


def _keyed_rates(generator: CandidateGenerator, queries: Queries) -> Floats:
    """The given end's log open rate, times the share of its facts that have these qualifiers."""
    given = queries.other_ends()
    alike = np.bincount(generator.known.of(queries)[0], minlength=len(queries))
    share = (alike + _SMOOTHING) / (generator.times_played(given.answers, given.roles) + 1)
    return np.asarray(generator.open_rate(given.answers, given.roles) + np.log(share))


def keyed_at(
    generator: CandidateGenerator, queries: Queries, answers: int, most: int
) -> Candidates:
    """Candidates for blank ends, each weighed again from its other end and its qualifier."""
    if not len(queries):
        return Candidates.none()
    rates = _keyed_rates(generator, queries)
    rows, answer, features = generator.answer(_TASK, queries, rates, answers, most)
    facts, asked = queries[rows].filled(answer), queries.roles[rows]
    first = rank_within(generator.snapshot.identity.keys(facts)) == 0
    facts, asked = facts.take(first), asked[first]
    if not len(facts):
        return Candidates.none()
    backwards = Queries.at_roles(facts, asked).other_ends()
    columns = [
        features[first],
        generator.weigh("Weighing facts", backwards),
        generator.weigh("Weighing facts", Queries(facts, facts.lasts)),
        _keyed_rates(generator, backwards).clip(LOG_FLOOR),
    ]
    return Candidates.of(facts, columns, asked, generator.constraints.is_implied(facts))

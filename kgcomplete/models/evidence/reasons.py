"""Reasons: the real statements behind a suggestion, and how often their pattern held."""

from collections.abc import Iterable, Iterator
from functools import cache
from string import ascii_uppercase as LETTERS

import numpy as np

from kgcomplete.data.arrays import Ints, Mask, find
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import HEAD, is_key, position_of, predicate_of
from kgcomplete.data.wording import predicate_text, statement_text
from kgcomplete.learn.compiled import kernel, search
from kgcomplete.models.base import Pattern, Reason
from kgcomplete.models.evidence import csr
from kgcomplete.models.evidence.csr import Adjacency, ContextSlots, Incidence, inverse, roles_of
from kgcomplete.models.evidence.parallels import ParallelReasons
from kgcomplete.models.evidence.rules import PRIOR_MISSES
from kgcomplete.models.evidence.view import GraphView
from kgcomplete.models.evidence.walks import DEEP_SLOTS, SearchTree, walk_to

_REASONS = 3  # As many as a curator will read.
_MIN_HITS, _MIN_SHARE = 3, 0.05  # A weaker pattern would convince no reader.
_STEP_DISCOUNT = 0.85  # Of two patterns that hold about as often, the shorter is easier to check.
_MAX_HOLDERS, _MAX_PARALLEL, _MAX_LINKS = 5000, 200, 50  # So that hubs take no longer.
_NEAREST = "Only the embeddings speak for this. The nearest examples: "

_Weighed = tuple[float, Reason]
"""A reason, with how strong it is first."""


class Explainer:
    def __init__(self, view: GraphView) -> None:
        self.view, self.graph = view, view.graph
        self.vocabulary, self.facts = view.snapshot.vocabulary, view.snapshot.facts
        self._identifies = view.snapshot.identity.marks(self.facts) & self.facts.is_qualifier
        self._parallels = ParallelReasons(view.snapshot, view.incidence)
        self._context: Ints = np.zeros(0, np.int64)
        self._agreement = cache(lambda role: view.timeline.agreement(role))
        self._tree = SearchTree.empty()
        self._is_detail = self.vocabulary.is_value.copy()
        self._is_detail[self.facts.tails] = False

    def explain(self, queries: Queries) -> list[list[Reason]]:
        offsets, entities, types = ContextSlots.of(queries)
        explained = []
        for query, answer in enumerate(queries.answers.tolist()):
            context = slice(*offsets[query : query + 2])
            slots = list(zip(entities[context].tolist(), types[context].tolist(), strict=True))
            found: list[_Weighed] = []
            self._context = entities[context]
            for entity, edge_type in slots[:DEEP_SLOTS]:
                found += self._paths(entity, edge_type, answer)
            if len(slots) > 1:
                found += self._parallel(queries[query : query + 1])
                found += self._next_in_time(queries[query : query + 1])
            else:
                found += self._shared_link(entity, edge_type, answer)
                found += self._shared_link(answer, inverse(edge_type), entity)
            best = [reason for _, reason in sorted(set(found), key=_order, reverse=True)[:_REASONS]]
            explained.append(best or [self._nearest(*slots[0], answer)])
        return explained

    def _paths(self, entity: int, edge_type: int, answer: int) -> Iterator[_Weighed]:
        """The two strongest rules that lead from the entity to the answer, with a path each."""
        rules, (states, branches) = self.view.rules, self._tree
        branches = branches[: walk_to(self.graph, entity, edge_type, 0, self._tree, answer)]
        at = find(rules.hashes, branches["rule"])
        branches, counts = branches[at >= 0], rules.counts[at[at >= 0]]
        # A path through a qualifier may lie within a known fact, so only hidden ones test it.
        plain, ends = _is_plain(edge_type) & _is_plain(branches["last_type"]), branches["state"]
        while ends.any():
            plain &= (ends == 0) | _is_plain(states["last_type"][ends])
            ends = states["parent"][ends].clip(0)
        known = plain * counts["known"].astype(float)
        hits, trials = counts["hits"] + known, counts["trials"] + known
        discounts = _STEP_DISCOUNT ** states["steps"][branches["state"]]
        strengths = hits / (trials + PRIOR_MISSES) * discounts
        told: set[int] = set()
        for best in np.argsort(-strengths, kind="stable"):
            branch, state = branches[best], states[branches[best]["state"]]
            if len(told) == 2 or strengths[best] < _MIN_SHARE:
                return
            if hits[best] < _MIN_HITS or branch["rule"] in told:
                continue
            steps = [(state["node"], branch["last_type"], answer)]
            while state["parent"] >= 0:
                steps.append((state["previous"], state["last_type"], state["node"]))
                state = states[state["parent"]]
            if any(source == answer for source, _, _ in steps):
                continue
            told.add(branch["rule"])
            share = _share(hits[best], trials[best], "times")
            after = f" In a sample of the graph, this pattern held {share}."
            cited = (self._cite(*step) for step in reversed(steps))
            links = [self._link(link, at, at + 1) for at, (_, link, _) in enumerate(steps[::-1])]
            counted = round(hits[best]), round(trials[best])
            pattern = Pattern("; ".join(links), self._link(edge_type, 0, len(steps)), *counted)
            yield strengths[best], _sentence(cited, after=after)._replace(pattern=pattern)

    def _parallel(self, query: Queries) -> list[_Weighed]:
        """The strongest reason from a statement between the same two nodes."""
        statements = query.statements
        blank = int(query.slots[0] - statements.starts[query.rows[0]])
        found = []
        for hits, trials, cited, text in self._parallels.of(statements.take(query.rows), blank):
            if strength := _strength(hits, trials):
                after = f" {text.format(f'{hits:,} of {trials:,}')} ({hits / trials:.0%})."
                reason = _sentence([cited], after=after)._replace(pattern=cited.pattern)
                found.append((strength, reason))
        return sorted(found, key=_order)[-1:]

    def _next_in_time(self, query: Queries) -> Iterator[_Weighed]:
        """Either end's closest event, if it has the same value."""
        if not self.view.snapshot.is_timed or not self.view.timeline.covers(query)[0]:
            return
        of_head, of_tail, _ = self.view.timeline.around(query)
        rows, values, offsets = map(np.ravel, of_head.joined(of_tail))
        closest, role = np.abs(offsets).argmin(), int(query.roles[0])
        if np.isfinite(offsets[closest]) and values[closest] == query.answers[0]:
            hits, trials = self._agreement(role)
            if strength := _strength(hits, trials):
                row, facts = int(rows[closest]), self.facts
                slots = [slot for slot in facts.qualifier_slots(row) if facts.roles[slot] == role]
                cited = Reason(statement_text(self.vocabulary, facts, row, slots), (row,))
                key = predicate_text(self.vocabulary, predicate_of(role))
                after = f" A node's next event had the same {key} {_share(hits, trials, 'times')}."
                yield strength, _sentence([cited], "Closest in time: ", after)

    def _shared_link(self, entity: int, edge_type: int, answer: int) -> Iterator[_Weighed]:
        """The link of the entity that most often goes with this answer."""
        graph, vocab = self.graph, self.vocabulary
        group, edge, hits, trials = _best_link(graph, self._is_detail, entity, edge_type, answer)
        if strength := _strength(hits, trials):
            cited = self._cite(entity, graph.types[group], graph.targets[edge])
            share = _share(hits, trials, f"have {vocab.distinct_names[answer]}")
            after = f" Among the others with that link and any {self._place(edge_type)}, {share}."
            yield strength, _sentence([cited], after=after)

    def _nearest(self, entity: int, edge_type: int, answer: int) -> Reason:
        """Name the closest cases, by their embeddings, in which the answer plays this role."""
        graph, nearest = self.graph, self.view.embeddings.nearest
        sides = ((answer, inverse(edge_type), entity), (entity, edge_type, answer))
        for source, link, like in sides:
            first, count = csr.edges_of(graph, source, link)
            others = graph.targets[first : first + count]
            if count:
                closest = others[nearest(others, like)]
                return _sentence((self._cite(source, link, other) for other in closest), _NEAREST)
        facts, slots = self.facts, np.flatnonzero(self.facts.roles == roles_of(edge_type)[1])
        closest = slots[nearest(facts.entities[slots], answer)]
        cited = (
            Reason(statement_text(self.vocabulary, facts, row, [slot]), (row,))
            for slot, row in zip(closest, facts.owners[closest].tolist(), strict=True)
        )
        return _sentence(cited, _NEAREST)

    def _cite(self, source: int, edge_type: int, target: int) -> Reason:
        """A statement that gives this edge, with the qualifiers that take part in it."""
        facts, edge = self.facts, (int(source), int(edge_type), int(target))
        row = _statement_of(self.view.incidence, self._identifies, self._context, *edge)
        ends = set(zip((source, target), roles_of(edge_type), strict=True))
        shown = [
            slot
            for slot in facts.qualifier_slots(row)
            if self._identifies[slot] or (facts.entities[slot], facts.roles[slot]) in ends
        ]
        return Reason(statement_text(self.vocabulary, facts, row, shown), (row,))

    def _link(self, edge_type: int, source: int, target: int) -> str:
        """An edge's type in words, between two lettered nodes."""
        lettered = zip(roles_of(edge_type), (LETTERS[source], LETTERS[target]), strict=True)
        ends = sorted(lettered, key=lambda end: position_of(end[0]))
        (first, a), (second, b) = ends
        one, other = (predicate_text(self.vocabulary, predicate_of(role)) for role, _ in ends)
        if not is_key(second):
            return f"{a} — {one} → {b}"
        if is_key(first):
            return f"({one}: {a}, {other}: {b})"
        if position_of(first) == HEAD:
            return f"{a} — {one} → … ({other}: {b})"
        return f"… — {one} → {a} ({other}: {b})"

    def _place(self, edge_type: int) -> str:
        role = roles_of(edge_type)[1]
        name = predicate_text(self.vocabulary, predicate_of(role))
        return f"incoming “{name}”" if position_of(role) == HEAD else f"“{name}”"


def _order(weighed: _Weighed) -> tuple[float, str]:
    return weighed[0], weighed[1].text


def _sentence(cited: Iterable[Reason], before: str = "", after: str = "") -> Reason:
    texts, rows, _ = zip(*cited, strict=True)
    return Reason(f"{before}{'; '.join(texts)}.{after}", sum(rows, ()))


def _is_plain(types: Ints | int) -> Mask:
    """Whether edges of these types join a head and a tail."""
    return ~np.logical_or(*map(is_key, roles_of(types)))


def _strength(hits: int, trials: int) -> float:
    """The smoothed share of hits, or 0 if it is too weak to tell."""
    share = hits / (trials + PRIOR_MISSES)
    return share if hits >= _MIN_HITS and share >= _MIN_SHARE else 0


def _share(hits: float, trials: float, what: str) -> str:
    return f"{hits:,.0f} of {trials:,.0f} {what} ({hits / trials:.0%})"


@kernel
def _statement_of(
    facts: Incidence, identifies: Mask, context: Ints, source: int, edge_type: int, target: int
) -> int:
    """A statement that gives an edge. Of parallel ones, that which shares the query's identity."""
    mentions, rows, offsets, roles, entities = facts
    source_role, target_role = roles_of(edge_type)
    is_rarer = mentions[source + 1] - mentions[source] <= mentions[target + 1] - mentions[target]
    rarer, best, most, found = source if is_rarer else target, -1, -1, 0
    for mention in range(mentions[rarer], mentions[rarer + 1]):
        has_source, has_target, shared = False, False, 0
        for slot in range(offsets[rows[mention]], offsets[rows[mention] + 1]):
            has_source |= entities[slot] == source and roles[slot] == source_role
            has_target |= entities[slot] == target and roles[slot] == target_role
            for entity in context:
                shared += identifies[slot] and entities[slot] == entity
        if has_source and has_target:
            if shared > most:
                best, most = rows[mention], shared
            found += 1
            if found == _MAX_PARALLEL:
                break
    return best


@kernel
def _best_link(
    graph: Adjacency, is_detail: Mask, entity: int, edge_type: int, answer: int
) -> tuple[int, int, int, int]:
    """The group and edge of the best link, the other holders with the answer, and with any.

    A qualifier's plain value is a detail of a statement, and no link of a node.
    """
    groups, types, edges, targets, inverse_groups = graph
    best, best_share = (0, 0, 0, 0), 0.0
    for group in range(groups[entity], groups[entity + 1]):
        for edge in range(edges[group], min(edges[group + 1], edges[group] + _MAX_LINKS)):
            low, high = edges[inverse_groups[edge]], edges[inverse_groups[edge] + 1]
            if is_detail[targets[edge]] or (types[group] == edge_type and targets[edge] == answer):
                continue
            hits, trials = 0, 0
            for holder in range(low, high if high - low <= _MAX_HOLDERS else low):
                first, count = csr.edges_of(graph, targets[holder], edge_type)
                if count > 0 and targets[holder] != entity:
                    trials += 1
                    hits += search(targets, first, count, answer) >= 0
            if hits / (trials + PRIOR_MISSES) > best_share:
                best, best_share = (group, edge, hits, trials), hits / (trials + PRIOR_MISSES)
    return best

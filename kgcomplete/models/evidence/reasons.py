"""Reasons: the real statements behind a suggestion, and how often their pattern held."""

from collections.abc import Iterable, Iterator

import numpy as np

from kgcomplete.data.arrays import Ints, Mask, find
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import HEAD, KEY, is_key, position_of, predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.wording import predicate_text, statement_text
from kgcomplete.learn.compiled import kernel
from kgcomplete.models.base import Pattern, Reason
from kgcomplete.models.evidence import paths
from kgcomplete.models.evidence.adjacency import (
    Adjacency,
    Incidence,
    Probes,
    edges_of,
    roles_of,
    search,
)
from kgcomplete.models.evidence.gather import Gatherer
from kgcomplete.models.evidence.parallels import Parallels

_REASONS = 3
_MIN_HITS = 3
_MIN_SHARE = 0.05
_MAX_HOLDERS = 5000
_MAX_PARALLEL = 200
_NEAREST = "Only the embeddings speak for this. The nearest examples: "

_Weighed = tuple[float, Reason]
"""A reason, with how strong it is first."""


class Explainer:
    def __init__(self, gatherer: Gatherer, snapshot: Snapshot) -> None:
        self.gatherer, self.graph = gatherer, gatherer.graph
        self.vocabulary, self.facts = gatherer.vocabulary, gatherer.index.facts
        self._identifies = snapshot.identity.marks(self.facts) & self.facts.is_qualifier
        self._parallels = Parallels(snapshot, gatherer.incidence)
        self._context: Ints = np.zeros(0, np.int64)
        self.trail = paths.Trail.blank()
        self._is_detail = self.vocabulary.is_value.copy()
        self._is_detail[self.facts.tails] = False

    def explain(self, queries: Queries) -> list[list[Reason]]:
        probes = Probes.of(queries)
        explained = []
        for query, answer in enumerate(queries.answers.tolist()):
            context = slice(*probes.offsets[query : query + 2])
            slots = list(
                zip(probes.entities[context].tolist(), probes.types[context].tolist(), strict=True)
            )
            found: list[_Weighed] = []
            self._context = probes.entities[context]
            for entity, kind in slots[: paths.DEEP_CONTEXTS]:
                found += self._paths(entity, kind, answer)
            if len(slots) > 1:
                found += self._parallel(queries[query : query + 1])
            else:
                found += self._trait(entity, kind, answer)
                found += self._trait(answer, _reverse(kind), entity)
            best = [reason for _, reason in sorted(set(found), key=_order, reverse=True)[:_REASONS]]
            explained.append(best or [self._nearest(*slots[0], answer)])
        return explained

    def _paths(self, entity: int, kind: int, answer: int) -> Iterator[_Weighed]:
        """The two strongest rules that lead from the entity to the answer, with a path each."""
        graph, rules, (states, _, fans) = self.graph, self.gatherer.rules, self.trail
        fans = fans[: paths.walk(graph, entity, kind, 0, self.trail)]
        reaches = np.empty(len(fans), bool)
        _reaching(graph, fans, answer, reaches)
        fans = fans[reaches]
        at = find(rules.hashes, fans[:, paths.RULE])
        fans, counts = fans[at >= 0], rules.counts[at[at >= 0]]
        hits, trials = counts[:, paths.HITS], counts[:, paths.TRIALS]
        # A path through a qualifier may lie within a known fact, so only hidden ones test it.
        plain = _plain_paths(graph.types, states, fans, kind)
        hits, trials = (column + plain * counts[:, paths.KNOWN] for column in (hits, trials))
        # Of two patterns that hold about as often, the shorter is easier to check.
        strengths = hits / (trials + 5) * 0.85 ** (fans[:, paths.STEPS] - 1)
        told: set[int] = set()
        for fan in np.argsort(-strengths, kind="stable"):
            if len(told) == 2 or strengths[fan] < _MIN_SHARE:
                return
            if hits[fan] < _MIN_HITS or fans[fan, paths.RULE] in told:
                continue
            steps = [(fans[fan, paths.NODE], graph.types[fans[fan, paths.GROUP]], answer)]
            state = states[fans[fan, paths.PARENT]]
            while state[paths.PARENT] >= 0:
                parent = states[state[paths.PARENT]]
                steps.append(
                    (parent[paths.NODE], graph.types[state[paths.GROUP]], state[paths.NODE])
                )
                state = parent
            if any(source == answer for source, _, _ in steps):
                continue
            told.add(fans[fan, paths.RULE])
            share = _share(hits[fan], trials[fan], "times")
            after = f" In a sample of the graph, this pattern held {share}."
            cited = (self._cite(*step) for step in reversed(steps))
            links = [self._link(link, at, at + 1) for at, (_, link, _) in enumerate(steps[::-1])]
            counted = round(hits[fan]), round(trials[fan])
            pattern = Pattern("; ".join(links), self._link(kind, 0, len(steps)), *counted)
            yield strengths[fan], _sentence(cited, after=after)._replace(pattern=pattern)

    def _parallel(self, query: Queries) -> list[_Weighed]:
        """The strongest reason from a statement between the same two nodes."""
        statements = query.statements
        blank = int(query.slots[0] - statements.starts[query.rows[0]])
        found = []
        for hits, trials, cited, text in self._parallels.of(statements.take(query.rows), blank):
            if hits >= _MIN_HITS and hits / (trials + 5) >= _MIN_SHARE:
                after = f" {text.format(f'{hits:,} of {trials:,}')} ({hits / trials:.0%})."
                reason = _sentence([cited], after=after)._replace(pattern=cited.pattern)
                found.append((hits / (trials + 5), reason))
        return sorted(found, key=_order)[-1:]

    def _trait(self, entity: int, kind: int, answer: int) -> Iterator[_Weighed]:
        """The link of the entity that most often goes with this answer."""
        graph, vocab = self.graph, self.vocabulary
        group, edge, hits, trials = _best_trait(graph, self._is_detail, entity, kind, answer)
        if hits >= _MIN_HITS and hits / (trials + 5) >= _MIN_SHARE:
            cited = self._cite(entity, graph.types[group], graph.targets[edge])
            share = _share(hits, trials, f"have {vocab.distinct_names[answer]}")
            after = f" Among the others with that link and any {self._place(kind)}, {share}."
            yield hits / (trials + 5), _sentence([cited], after=after)

    def _nearest(self, entity: int, kind: int, answer: int) -> Reason:
        """Name the closest cases, by their embeddings, in which the answer plays this role."""
        graph, nearest = self.graph, self.gatherer.geometry.nearest
        sides = ((answer, _reverse(kind), entity), (entity, kind, answer))
        for source, link, like in sides:
            first, count = edges_of(graph.groups, graph.types, graph.edges, source, link)
            others = graph.targets[first : first + count]
            if count:
                closest = others[nearest(others, like)]
                return _sentence((self._cite(source, link, other) for other in closest), _NEAREST)
        facts, slots = self.facts, np.flatnonzero(self.facts.roles == roles_of(kind)[1])
        closest = slots[nearest(facts.entities[slots], answer)]
        cited = (
            Reason(statement_text(self.vocabulary, facts, row, [slot]), (row,))
            for slot, row in zip(closest, facts.owners[closest].tolist(), strict=True)
        )
        return _sentence(cited, _NEAREST)

    def _cite(self, source: int, kind: int, target: int) -> Reason:
        """A statement that gives this edge, with the qualifiers that take part in it."""
        facts, edge = self.facts, (int(source), int(kind), int(target))
        row = _giving(self.gatherer.incidence, self._identifies, self._context, *edge)
        ends = set(zip((source, target), roles_of(kind), strict=True))
        shown = [
            slot
            for slot in range(facts.offsets[row] + 2, facts.offsets[row + 1])
            if self._identifies[slot] or (facts.entities[slot], facts.roles[slot]) in ends
        ]
        return Reason(statement_text(self.vocabulary, facts, row, shown), (row,))

    def _link(self, kind: int, source: int, target: int) -> str:
        """An edge's type in words, between two lettered nodes."""
        ends = sorted(
            zip(roles_of(kind), (chr(65 + source), chr(65 + target)), strict=True),
            key=lambda end: position_of(end[0]),
        )
        (first, a), (second, b) = ends
        one, other = (
            predicate_text(self.vocabulary, predicate_of(role)) for role in (first, second)
        )
        if not is_key(second):
            return f"{a} — {one} → {b}"
        if is_key(first):
            return f"({one}: {a}, {other}: {b})"
        return (
            f"{a} — {one} → … ({other}: {b})"
            if position_of(first) == HEAD
            else f"… — {one} → {a} ({other}: {b})"
        )

    def _place(self, kind: int) -> str:
        role = roles_of(kind)[1]
        vocab = predicate_text(self.vocabulary, predicate_of(role))
        return f"incoming “{vocab}”" if position_of(role) == HEAD else f"“{vocab}”"


def _order(weighed: _Weighed) -> tuple[float, str]:
    return weighed[0], weighed[1].text


def _sentence(cited: Iterable[Reason], before: str = "", after: str = "") -> Reason:
    texts, rows, _ = zip(*cited, strict=True)
    return Reason(f"{before}{'; '.join(texts)}.{after}", sum(rows, ()))


def _reverse(kind: int) -> int:
    source, target = roles_of(kind)
    return target << 32 | source


def _plain_paths(types: Ints, states: Ints, fans: Ints, kind: int) -> Mask:
    """Whether the question and every step to each fan join a head and a tail."""
    plain = np.full(len(fans), KEY not in [position_of(role) for role in roles_of(kind)])
    rows, steps = np.arange(len(fans)), fans
    while len(rows):
        kinds = types[steps[:, paths.GROUP]]
        plain[rows] &= (~is_key(kinds >> 32)) & (~is_key(kinds & 0xFFFFFFFF))
        more = steps[:, paths.PARENT] > 0
        rows, steps = rows[more], states[steps[more, paths.PARENT]]
    return plain


def _share(hits: float, trials: float, what: str) -> str:
    return f"{hits:,.0f} of {trials:,.0f} {what} ({hits / trials:.0%})"


@kernel
def _reaching(graph: Adjacency, fans: Ints, answer: int, out: Mask) -> None:
    for fan in range(len(fans)):
        group = fans[fan, paths.GROUP]
        out[fan] = search(graph.targets, graph.edges[group], graph.edges[group + 1], answer) >= 0


@kernel
def _giving(
    facts: Incidence, identifies: Mask, context: Ints, source: int, kind: int, target: int
) -> int:
    """A statement that gives an edge. Of parallel ones, that which shares the query's identity."""
    mentions, rows, offsets, roles, entities = facts
    is_rarer = mentions[source + 1] - mentions[source] <= mentions[target + 1] - mentions[target]
    rarer, best, most, found = source if is_rarer else target, -1, -1, 0
    for mention in range(mentions[rarer], mentions[rarer + 1]):
        has_source, has_target, shared = False, False, 0
        for slot in range(offsets[rows[mention]], offsets[rows[mention] + 1]):
            has_source |= entities[slot] == source and roles[slot] == kind >> 32
            has_target |= entities[slot] == target and roles[slot] == kind & 0xFFFFFFFF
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
def _best_trait(
    graph: Adjacency, is_detail: Mask, entity: int, kind: int, answer: int
) -> tuple[int, int, int, int]:
    """The group and edge of the best trait, the other holders with the answer, and with any.

    A qualifier's plain value is a detail of a statement, and no trait of a node.
    """
    groups, types, edges, targets, backs = graph
    best = (0, 0, 0, 0)
    for group in range(groups[entity], groups[entity + 1]):
        for edge in range(edges[group], min(edges[group + 1], edges[group] + 50)):
            low, high = edges[backs[edge]], edges[backs[edge] + 1]
            if is_detail[targets[edge]] or (types[group] == kind and targets[edge] == answer):
                continue
            hits, trials = 0, 0
            for holder in range(low, high if high - low <= _MAX_HOLDERS else low):
                first, count = edges_of(groups, types, edges, targets[holder], kind)
                if count > 0 and targets[holder] != entity:
                    trials += 1
                    hits += search(targets, first, first + count, answer) >= 0
            if hits * (best[3] + 5) > best[2] * (trials + 5):
                best = (group, edge, hits, trials)
    return best

"""Reasons: the real statements behind a suggestion, and how often their pattern held."""

from collections.abc import Iterator

import numpy as np

from kgcomplete.data.arrays import Ints, Mask, find, spread
from kgcomplete.data.queries import Queries
from kgcomplete.data.statements import HEAD, KEY
from kgcomplete.data.wording import predicate_words, statement_words
from kgcomplete.learn.compiled import kernel
from kgcomplete.models.evidence import paths
from kgcomplete.models.evidence.adjacency import (
    Adjacency,
    Probes,
    edges_of,
    roles_of,
    search,
)
from kgcomplete.models.evidence.gather import Gatherer

_REASONS = 3
_MIN_HITS = 3
_MIN_SHARE = 0.05
_MAX_HOLDERS = 5000

Reason = tuple[float, str]
"""How strong it is, and the sentence."""


class Explainer:
    def __init__(self, gatherer: Gatherer) -> None:
        self.gatherer, self.graph = gatherer, gatherer.graph
        self.vocabulary, self.facts = gatherer.vocabulary, gatherer.index.facts
        self.trail = paths.Trail.blank()

    def explain(self, queries: Queries) -> list[list[str]]:
        probes = Probes.of(queries)
        explained = []
        for query, answer in enumerate(queries.answers.tolist()):
            context = slice(*probes.offsets[query : query + 2])
            slots = list(
                zip(probes.entities[context].tolist(), probes.types[context].tolist(), strict=True)
            )
            found: list[Reason] = []
            for entity, kind in slots[: paths.DEEP_CONTEXTS]:
                found += self._paths(entity, kind, answer)
            if len(slots) == 1:
                found += self._trait(entity, kind, answer)
                found += self._trait(answer, _reverse(kind), entity)
            best = [sentence for _, sentence in sorted(set(found), reverse=True)[:_REASONS]]
            explained.append(best or [self._nearest(*slots[0], answer)])
        return explained

    def _paths(self, entity: int, kind: int, answer: int) -> Iterator[Reason]:
        """The two strongest rules that lead from the entity to the answer, with a path each."""
        graph, rules, (states, _, fans) = self.graph, self.gatherer.rules, self.trail
        fans = fans[: paths.walk(graph, entity, kind, 0, self.trail)]
        into = graph.backs[
            graph.edges[graph.groups[answer]] : graph.edges[graph.groups[answer + 1]]
        ]
        fans = fans[np.isin(fans[:, paths.GROUP], into)]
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
            cited = "; ".join(self._cite(*step) for step in reversed(steps))
            yield (
                strengths[fan],
                (
                    f"{cited}. In a sample of the graph, this pattern held "
                    f"{_share(hits[fan], trials[fan], 'times')}."
                ),
            )

    def _trait(self, entity: int, kind: int, answer: int) -> Iterator[Reason]:
        """The link of the entity that most often goes with this answer."""
        graph, is_value = self.graph, self.vocabulary.is_value
        group, edge, hits, trials = _best_trait(graph, is_value, entity, kind, answer)
        if hits >= _MIN_HITS and hits / (trials + 5) >= _MIN_SHARE:
            cited = self._cite(entity, graph.types[group], graph.targets[edge])
            yield (
                hits / (trials + 5),
                (
                    f"{cited}. Among the others with that link and any {self._place(kind)}, "
                    f"{_share(hits, trials, 'have ' + self.vocabulary.distinct_names[answer])}."
                ),
            )

    def _nearest(self, entity: int, kind: int, answer: int) -> str:
        """Name the closest cases, by their embeddings, in which the answer plays this role."""
        graph, directions = self.graph, self.gatherer.directions
        sides = ((answer, _reverse(kind), entity), (entity, kind, answer))
        for source, link, like in sides:
            first, count = edges_of(graph.groups, graph.types, graph.edges, source, link)
            others = graph.targets[first : first + count]
            if count:
                closest = others[
                    np.argsort(-directions[others] @ directions[like], kind="stable")[:2]
                ]
                cited = "; ".join(self._cite(source, link, other) for other in closest)
                return f"Only the embeddings speak for this. The nearest examples: {cited}."
        facts, slots = self.facts, np.flatnonzero(self.facts.roles == roles_of(kind)[1])
        closest = slots[
            np.argsort(-directions[facts.entities[slots]] @ directions[answer], kind="stable")[:2]
        ]
        cited = "; ".join(
            statement_words(self.vocabulary, facts, facts.owners[s], [s]) for s in closest
        )
        return f"Only the embeddings speak for this. The nearest examples: {cited}."

    def _cite(self, source: int, kind: int, target: int) -> str:
        """A statement that gives this edge, with the qualifiers that take part in it."""
        facts, (mentions, rows, *_) = self.facts, self.gatherer.incidence
        rarer = min(source, target, key=lambda entity: mentions[entity + 1] - mentions[entity])
        rows = rows[mentions[rarer] : mentions[rarer + 1]]
        owners, slots = spread(facts.offsets[rows], facts.sizes[rows])
        ends = [
            (facts.entities[slots] == entity) & (facts.roles[slots] == role)
            for entity, role in zip((source, target), roles_of(kind), strict=True)
        ]
        row: int = np.intersect1d(owners[ends[0]], owners[ends[1]])[0]
        shown = slots[(ends[0] | ends[1]) & (owners == row)]
        return statement_words(self.vocabulary, facts, rows[row], shown)

    def _place(self, kind: int) -> str:
        role = roles_of(kind)[1]
        words = predicate_words(self.vocabulary, role // 3)
        return f"incoming “{words}”" if role % 3 == HEAD else f"“{words}”"


def _reverse(kind: int) -> int:
    source, target = roles_of(kind)
    return target << 32 | source


def _plain_paths(types: Ints, states: Ints, fans: Ints, kind: int) -> Mask:
    """Whether the question and every step to each fan join a head and a tail."""
    plain = np.full(len(fans), KEY not in [role % 3 for role in roles_of(kind)])
    rows, steps = np.arange(len(fans)), fans
    while len(rows):
        kinds = types[steps[:, paths.GROUP]]
        plain[rows] &= ((kinds >> 32) % 3 != KEY) & ((kinds & 0xFFFFFFFF) % 3 != KEY)
        more = steps[:, paths.PARENT] > 0
        rows, steps = rows[more], states[steps[more, paths.PARENT]]
    return plain


def _share(hits: float, trials: float, what: str) -> str:
    return f"{hits:,.0f} of {trials:,.0f} {what} ({hits / trials:.0%})"


@kernel
def _best_trait(
    graph: Adjacency, is_value: Mask, entity: int, kind: int, answer: int
) -> tuple[int, int, int, int]:
    """The group and edge of the best trait, the other holders with the answer, and with any."""
    groups, types, edges, targets, backs = graph
    best = (0, 0, 0, 0)
    for group in range(groups[entity], groups[entity + 1]):
        for edge in range(edges[group], min(edges[group + 1], edges[group] + 50)):
            low, high = edges[backs[edge]], edges[backs[edge] + 1]
            if is_value[targets[edge]] or (types[group] == kind and targets[edge] == answer):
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

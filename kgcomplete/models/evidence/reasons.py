"""Reasons: the real statements behind a suggestion, and how often their pattern held."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from kgcomplete.data.arrays import Ints, Mask, find
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import is_key, predicate_of
from kgcomplete.data.wording import predicate_text, statement_text
from kgcomplete.learn.compiled import kernel, search
from kgcomplete.models.base import Pattern, Reason
from kgcomplete.models.evidence import csr
from kgcomplete.models.evidence.csr import Adjacency, ContextSlots, Incidence, inverse, roles_of
from kgcomplete.models.evidence.parallels import ParallelReasons
from kgcomplete.models.evidence.rules import PRIOR_MISSES
from kgcomplete.models.evidence.text.hints import Hinter
from kgcomplete.models.evidence.text.reasons import TextReasons
from kgcomplete.models.evidence.text.tally import Ranked
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.walks import DEEP_SLOTS, SearchTree, walk_to
from kgcomplete.models.evidence.wording import (
    MIN_HITS,
    MIN_SHARE,
    Weighed,
    link_text,
    place_text,
    share_text,
    strength,
)

_REASONS = 3  # As many as a curator will read.
_STEP_DISCOUNT = 0.85  # Of two patterns that hold about as often, the shorter is easier to check.
_MAX_HOLDERS, _MAX_PARALLEL, _MAX_LINKS = 5000, 200, 50  # So that hubs take no longer.
_SIMILAR = {
    "word_voters": "the nodes with words most like those of {}",
    "vector_voters": "the nodes with vectors nearest to that of {}",
    "statement_voters": "the statements with words most like this one's",
}
_NEAREST = "Only the embeddings speak for this. The nearest examples: "


class Explainer:
    def __init__(self, hinter: Hinter) -> None:
        self.view = view = hinter.view
        self.graph, self._hinter, self._texts = view.graph, hinter, TextReasons(view)
        self.vocabulary, self.facts = view.snapshot.vocabulary, view.snapshot.facts
        self._identifies = view.snapshot.identity.marks(self.facts) & self.facts.is_qualifier
        self._parallels = ParallelReasons(view.snapshot, view.incidence)
        self._context: Ints = np.zeros(0, np.int64)
        self._agreement = cache(lambda role: view.timeline.agreement(role))
        self._tree = SearchTree.empty()
        self._is_detail = self.vocabulary.is_value.copy()
        self._is_detail[self.facts.tails] = False

    def explain(self, queries: Queries) -> list[list[Reason]]:
        offsets, entities, types = every = ContextSlots.of(queries)
        explained, traits, none = [], self._hinter.traits, np.zeros(0, np.int64)
        asked = queries, every, (none, none)
        hints = self._hinter.by_text(*asked) | self._hinter.by_vectors(*asked)
        for query, answer in enumerate(queries.answers.tolist()):
            context = slice(*offsets[query : query + 2])
            slots = list(zip(entities[context].tolist(), types[context].tolist(), strict=True))
            found: list[Weighed] = []
            self._context = entities[context]
            for entity, edge_type in slots[:DEEP_SLOTS]:
                found += self._paths(entity, edge_type, answer)
                if Trait.MATCHES in traits:
                    found += self._texts.matching(self.view.matches, entity, edge_type, answer)
            if Trait.STATEMENT_MATCHES in traits:
                _, own, kinds = self.view.statements.own_slots(queries[query : query + 1])
                for each in zip(own.tolist(), kinds.tolist(), strict=True):
                    found += self._texts.matching(self.view.statement_matches, *each, answer)
            if Trait.WORDS in traits:
                found += self._texts.alike(slots[0][0], answer)
            for source in _SIMILAR.keys() & hints.keys():
                voters = hints[source].part(slice(query, query + 1))
                found += self._similar(source, voters, queries[query : query + 1])
            if len(slots) > 1:
                found += self._parallel(queries[query : query + 1])
                found += self._next_in_time(queries[query : query + 1])
            else:
                found += self._shared_link(entity, edge_type, answer)
                found += self._shared_link(answer, inverse(edge_type), entity)
            best = [reason for _, reason in sorted(set(found), key=_order, reverse=True)[:_REASONS]]
            explained.append(best or [self._nearest(*slots[0], answer)])
        return explained

    def _paths(self, entity: int, edge_type: int, answer: int) -> Iterator[Weighed]:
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
            if len(told) == 2 or strengths[best] < MIN_SHARE:
                return
            if hits[best] < MIN_HITS or branch["rule"] in told:
                continue
            steps = [(state["node"], branch["last_type"], answer)]
            while state["parent"] >= 0:
                steps.append((state["previous"], state["last_type"], state["node"]))
                state = states[state["parent"]]
            if any(source == answer for source, _, _ in steps):
                continue
            told.add(branch["rule"])
            share = share_text(hits[best], trials[best], "times")
            after = f" In a sample of the graph, this pattern held {share}."
            cited = (self._cite(*step) for step in reversed(steps))
            links = [
                link_text(self.vocabulary, link, at, at + 1)
                for at, (_, link, _) in enumerate(steps[::-1])
            ]
            counted = round(hits[best]), round(trials[best])
            pattern = Pattern(
                "; ".join(links), link_text(self.vocabulary, edge_type, 0, len(steps)), *counted
            )
            yield strengths[best], _sentence(cited, after=after)._replace(pattern=pattern)

    def _similar(self, source: str, voters: Ranked, query: Queries) -> Iterator[Weighed]:
        """The most similar node or statement that has this answer, and how many others do."""
        vocab, answer, slots = self.vocabulary, int(query.answers[0]), ContextSlots.of(query)
        of_statements = source == "statement_voters"
        asked = self.view.statements.subjects(query, slots) if of_statements else slots.firsts
        subject, edge_type = (int(each[0]) for each in asked)
        nearest, hits, trials = self._texts.voted(voters, of_statements, edge_type, answer)
        if weight := strength(hits, trials):
            share = share_text(hits, trials, f"have {vocab.distinct_names[answer]}")
            words = source != "vector_voters" and self._texts.shared_words(subject, nearest)
            name = "" if of_statements else vocab.distinct_names[subject]
            whose = _SIMILAR[source].format(name)
            said = f"Among {whose} and any {place_text(vocab, edge_type)}, {share}."
            if of_statements:
                yield weight, Reason(said + f" The closest shares {words}." * bool(words))
            else:
                closest = f" The closest shares {words}: " if words else " The closest: "
                yield weight, _sentence([self._cite(nearest, edge_type, answer)], said + closest)

    def _parallel(self, query: Queries) -> list[Weighed]:
        """The strongest reason from a statement between the same two nodes."""
        statements = query.statements
        blank = int(query.slots[0] - statements.starts[query.rows[0]])
        found = []
        for hits, trials, cited, text in self._parallels.of(statements.take(query.rows), blank):
            if weight := strength(hits, trials):
                after = f" {text.format(f'{hits:,} of {trials:,}')} ({hits / trials:.0%})."
                reason = _sentence([cited], after=after)._replace(pattern=cited.pattern)
                found.append((weight, reason))
        return sorted(found, key=_order)[-1:]

    def _next_in_time(self, query: Queries) -> Iterator[Weighed]:
        """Either end's closest event, if it has the same value."""
        if not self.view.snapshot.is_timed or not self.view.timeline.covers(query)[0]:
            return
        of_head, of_tail, _ = self.view.timeline.around(query)
        rows, values, offsets = map(np.ravel, of_head.joined(of_tail))
        closest, role = np.abs(offsets).argmin(), int(query.roles[0])
        if np.isfinite(offsets[closest]) and values[closest] == query.answers[0]:
            hits, trials = self._agreement(role)
            if weight := strength(hits, trials):
                row, facts = int(rows[closest]), self.facts
                slots = [slot for slot in facts.qualifier_slots(row) if facts.roles[slot] == role]
                cited = Reason(statement_text(self.vocabulary, facts, row, slots), (row,))
                key = predicate_text(self.vocabulary, predicate_of(role))
                after = (
                    f" A node's next event had the same {key} {share_text(hits, trials, 'times')}."
                )
                yield weight, _sentence([cited], "Closest in time: ", after)

    def _shared_link(self, entity: int, edge_type: int, answer: int) -> Iterator[Weighed]:
        """The link of the entity that most often goes with this answer."""
        graph, vocab = self.graph, self.vocabulary
        group, edge, hits, trials = _best_link(graph, self._is_detail, entity, edge_type, answer)
        if weight := strength(hits, trials):
            cited = self._cite(entity, graph.types[group], graph.targets[edge])
            share = share_text(hits, trials, f"have {vocab.distinct_names[answer]}")
            after = (
                f" Among the others with that link and any {place_text(vocab, edge_type)}, {share}."
            )
            yield weight, _sentence([cited], after=after)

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


def _order(weighed: Weighed) -> tuple[float, str]:
    return weighed[0], weighed[1].text


def _sentence(cited: Iterable[Reason], before: str = "", after: str = "") -> Reason:
    texts, rows, _ = zip(*cited, strict=True)
    return Reason(f"{before}{'; '.join(texts)}.{after}", sum(rows, ()))


def _is_plain(types: Ints | int) -> Mask:
    """Whether edges of these types join a head and a tail."""
    return ~np.logical_or(*map(is_key, roles_of(types)))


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

"""Which node of today's graph a decision was about.

No single sign is enough. A rename changes a key that is a name, a reload changes element ids, and a
rebuild may give a key to another node. So the candidates are weighed on all the signs together.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from kgcomplete.curation.profiles import Profile, Profiler, Sighting, Trace, is_name, mark, marked
from kgcomplete.data import terms
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Rows
from kgcomplete.graph.identity import holders

_COMPARED_LINKS = 300  # So that a hub takes no longer.
_MOST_ALIKE = 50
"""A value that more nodes share nominates none of them."""
_IN_PLACE, _SAME_ELEMENT, _KEY, _NAME, _RARE = 4, 3, 2, 2, 2
"""Weights, where the other properties together count 1, and so do the neighbours. Staying in place
outweighs a new name with edited properties. A key only just makes up for a wrong name."""
_ENOUGH, _CONCLUSIVE = 2, 4
"""What it takes to follow a node that has lost its key and its place, and to be sure of it."""


@dataclass(frozen=True)
class Recognition:
    """
    Attributes:
        term: The old term, with the values that the node now has under its key.
        is_sure: Whether the signs leave no doubt. The graph is edited only then.
        has_moved: Whether it has neither its key nor its place any more.
    """

    sighting: Sighting
    term: str
    is_sure: bool
    has_moved: bool

    @property
    def element(self) -> str:
        return self.sighting.profile.element


@dataclass(frozen=True)
class _Signs:
    """The last three run from -1, all changed, to 1, all as they were. 0 is also for unknown."""

    sighting: Sighting
    has_key: bool
    is_in_place: bool
    is_same_element: bool
    """Where its relationships can neither confirm that nor refute it."""
    has_rare_value: bool
    name: float
    others: float
    neighbours: float

    @property
    def evidence(self) -> float:
        """All but the key and a bare element id, which pass to other nodes in a rebuild."""
        neighbours = max(self.neighbours, 0) if self.is_in_place else self.neighbours
        strong = _IN_PLACE * self.is_in_place + _NAME * self.name + _RARE * self.has_rare_value
        return strong + self.others + neighbours

    @property
    def score(self) -> float:
        return self.evidence + _KEY * self.has_key + _SAME_ELEMENT * self.is_same_element

    @property
    def is_plausible(self) -> bool:
        if self.has_key:
            return self.score >= 0
        if self.is_in_place or self.is_same_element:
            return self.score > 0
        return self.score >= _ENOUGH and self.others >= 0


def _agreement(then: Mapping[str, str], now: Mapping[str, str]) -> float:
    shared = then.keys() & now.keys()
    return fmean(1 if then[key] == now[key] else -1 for key in shared) if shared else 0


def _name_agreement(then: Profile, now: Mapping[str, str], key: Mapping[str, object]) -> float:
    """A name that merely repeats a key, itself no name, says nothing of its own."""
    repeats = {mark(value) for part, value in key.items() if not is_name(part)}
    if not then.name:
        return _agreement({k: v for k, v in then.values if is_name(k) and v not in repeats}, now)
    if then.name in repeats:
        return 0
    return 1 if then.name in now.values() else -1 if any(map(is_name, now)) else 0


def _signs(trace: Trace, sighting: Sighting, holds_key: bool, has_rare_value: bool) -> _Signs:
    (term, then), now = trace, sighting.profile
    key, values = terms.key_of(term), dict(now.values)
    others = {k: v for k, v in then.values if not is_name(k) and k not in key}
    if not key:
        _, labels, pairs = sighting.located
        is_alike = bool(then.values) and then.values == now.values
        holds_key = is_alike or term == terms.print_term(labels, dict(pairs))
    around = {each for neighbour in now.neighbours for each in neighbour}
    kept = sum(not around.isdisjoint(neighbour) for neighbour in then.neighbours)
    neighbours = 0
    if kept and 2 * kept >= len(then.neighbours):
        neighbours = 1
    elif then.neighbours and around and not kept and sighting.is_whole:
        neighbours = -1
    is_element = then.element == now.element
    stayed = len(set(then.links) & set(now.links))
    is_in_place = is_element and stayed > 0 and 2 * stayed >= len(then.links)
    is_unconfirmed = not then.links or not (sighting.is_whole or is_in_place)
    return _Signs(
        sighting,
        has_key=holds_key,
        is_in_place=is_in_place,
        is_same_element=is_element and is_unconfirmed,
        has_rare_value=has_rare_value,
        name=_name_agreement(then, values, key),
        others=_agreement(others, values),
        neighbours=neighbours,
    )


def _is_unchanged(then: Profile, signs: _Signs) -> bool:
    """Whether no other node needs to be looked at."""
    if not signs.has_key or signs.name not in (0, 1):
        return False
    is_confirmed = signs.name == 1 or signs.neighbours == 1 or not then.neighbours
    is_equal = not then.values or then.values == signs.sighting.profile.values
    return signs.is_in_place or (is_equal and is_confirmed and signs.neighbours >= 0)


def _chosen(term: str, candidates: list[_Signs]) -> Recognition | None:
    if any(signs.has_key for signs in candidates):  # Then a bare element id only breaks a tie.
        candidates = [x if x.has_key else replace(x, is_same_element=False) for x in candidates]
    ranked = sorted(candidates, key=lambda signs: -signs.score)
    if not ranked or not ranked[0].is_plausible:
        return None
    best, *rivals = ranked
    if rivals and rivals[0].score == best.score:
        return None
    if best.has_key:
        is_silent = not (best.name or best.others or best.neighbours)
        is_sure = best.evidence > 0 or is_silent
    else:
        is_sure = best.evidence > 0 if best.is_in_place else best.evidence >= _CONCLUSIVE
    # A namesake has the name too, so edited properties need something else to speak for the node.
    is_sure &= best.others >= 0 or best.neighbours > 0 or best.is_in_place
    is_sure &= all(rival.evidence < best.evidence for rival in rivals)
    return _recognition(term, best, is_sure)


def _recognition(term: str, signs: _Signs, is_sure: bool) -> Recognition:
    key, pairs = terms.key_of(term), dict(signs.sighting.located[2])
    if key and all(isinstance(pairs.get(name), str | int) for name in key):
        term = terms.node_term(terms.labels_of(term)[0], {name: pairs[name] for name in key})
    return Recognition(signs.sighting, term, is_sure, not (signs.has_key or signs.is_in_place))


def _shares_label(profile: Profile, labels: Iterable[str]) -> bool:
    return not profile.labels or not set(profile.labels).isdisjoint(labels)


def recognise(run: Rows, profiler: Profiler, traces: Iterable[Trace]) -> dict[Trace, Recognition]:
    """Those that can be found. Only a node that has changed costs a scan of its label."""
    wanted = list(dict.fromkeys(traces))
    keyed = holders(run, (term for term, _ in wanted if terms.key_of(term)), profiler.screen)
    with_key = {term: {located[0] for located in own} for term, own in keyed.items()}
    nominees = {trace: {trace[1].element, *with_key.get(trace[0], ())} for trace in wanted}

    def weighed(trace: Trace, sightings: Mapping[str, Sighting], rare: set[str]) -> list[_Signs]:
        (term, then), seen = trace, sorted(nominees[trace] & sightings.keys())
        seen = [at for at in seen if _shares_label(then, sightings[at].profile.labels)]
        return [
            _signs(trace, sightings[at], at in with_key.get(term, ()), at in rare) for at in seen
        ]

    found, sightings = {}, profiler.sight(run, set[str]().union(*nominees.values()))
    for trace in wanted:
        holding = [signs for signs in weighed(trace, sightings, set()) if signs.has_key]
        if len(holding) == 1 and _is_unchanged(trace[1], holding[0]):
            found[trace] = _recognition(trace[0], holding[0], is_sure=True)

    doubtful = [trace for trace in wanted if trace not in found]
    alike = _look_alikes(run, profiler, doubtful) if doubtful else {}
    for trace in doubtful:
        nominees[trace].update(*alike[trace])
    elements = set[str]().union(*(nominees[trace] for trace in doubtful))
    sightings = profiler.sight(run, elements, _COMPARED_LINKS)
    for trace in doubtful:
        rare = {own[0] for own in alike[trace] if len(own) == 1}
        if recognition := _chosen(trace[0], weighed(trace, sightings, rare)):
            found[trace] = recognition
    return found


def _look_alikes(
    run: Rows, profiler: Profiler, traces: list[Trace]
) -> dict[Trace, list[list[str]]]:
    """For each: the nodes that share one of its values, all of them, or its fingerprint."""
    probes: dict[Trace, list[object]] = {}
    shapes: set[tuple[str, ...]] = set()
    for term, profile in traces:
        values = tuple(pair for pair in profile.values if pair[0] not in terms.key_of(term))
        parts = [*((pair,) for pair in values), values] if values else []
        shapes.update(tuple(key for key, _ in part) for part in parts)
        probes[term, profile] = [*parts, term]
    sought = {probe for own in probes.values() for probe in own}
    has_prints = any(not terms.key_of(term) and not profile.values for term, profile in traces)
    labels = {label for _, profile in traces for label in profile.labels}
    given = {"labels": sorted(labels), "bare": any(not profile.labels for _, profile in traces)}

    sharing: dict[object, list[tuple[str, list[str]]]] = defaultdict(list)
    for element, own, pairs in run(statement("nodes/scan"), **given, **profiler.screen):
        now = marked(pairs)
        shown: list[object] = [tuple((key, now.get(key)) for key in shape) for shape in shapes]
        if has_prints:
            shown.append(terms.print_term(own, dict(pairs)))
        for probe in sought.intersection(shown):
            if len(sharing[probe]) <= _MOST_ALIKE:
                sharing[probe].append((element, own))
    return {
        trace: [
            [element for element, own in sharing[probe] if _shares_label(trace[1], own)]
            for probe in own_probes
            if len(sharing[probe]) <= _MOST_ALIKE
        ]
        for trace, own_probes in probes.items()
    }

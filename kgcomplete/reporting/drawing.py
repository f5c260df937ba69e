"""Where the nodes and edges of a suggestion's evidence go in a small picture."""

from collections import Counter
from dataclasses import dataclass

from kgcomplete.suggesting.kinds.base import Suggestion

WIDTH, _ROW, _MARGIN = 560, 64, 80  # Pixels.
_MOST_EDGES, _LETTERS = 7, 24  # More, or longer names, overlap.


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    name: str
    is_end: bool


@dataclass(frozen=True)
class Arc:
    path: str
    x: float
    y: float
    name: str
    is_suggested: bool


@dataclass(frozen=True)
class Drawing:
    height: float
    dots: list[Dot]
    arcs: list[Arc]


def draw(suggestion: Suggestion) -> Drawing:
    """The suggestion runs along the top. Other nodes hang below it, between their neighbours."""
    own = suggestion.pictured
    triple = own.head, own.relation, own.tail
    cited = [
        each for each in suggestion.evidence if (each.head, each.relation, each.tail) != triple
    ]
    edges = [own, *cited[:_MOST_EDGES]]
    names = {t: name for e in edges for t, name in ((e.head, e.head_name), (e.tail, e.tail_name))}
    across = {**dict.fromkeys(names, 0.5), own.head: 0.0, own.tail: 1.0}
    others = [term for term in names if term not in (own.head, own.tail)]
    for term in others * 8:
        near = [across[b if a == term else a] for a, _, b, *_ in edges if term in (a, b)]
        across[term] = (sum(near) + 0.25) / (len(near) + 0.5)
    rows: dict[str, int] = {}
    for term in others:
        taken = {row for other, row in rows.items() if abs(across[other] - across[term]) < 0.36}
        rows[term] = min(set(range(1, len(others) + 1)) - taken)
    dots = {}
    for term, name in names.items():
        x, y = _MARGIN + across[term] * (WIDTH - 2 * _MARGIN), 34.0 + _ROW * rows.get(term, 0)
        dots[term] = Dot(x, y, _short(name), is_end=term not in rows)
    times: Counter[frozenset[str]] = Counter()
    arcs = []
    for number, (head, _, tail, _, name, _) in enumerate(edges):
        a, b, bend = dots[head], dots[tail], 32 * times[frozenset((head, tail))]
        times[frozenset((head, tail))] += 1
        x, y = (a.x + b.x) / 2, (a.y + b.y) / 2
        path = f"M{a.x:.0f} {a.y:.0f}Q{x:.0f} {y + bend:.0f} {b.x:.0f} {b.y:.0f}"
        arcs.append(Arc(path, x, y + bend / 2, _short(name, 2 - bool(number)), not number))
    bottom = max([dot.y for dot in dots.values()] + [arc.y for arc in arcs])
    return Drawing(bottom + 30, list(dots.values()), arcs)


def _short(name: str, room: int = 1) -> str:
    return name if len(name) <= room * _LETTERS else name[: room * _LETTERS - 1] + "…"

"""OpenFlights, less a tenth of its routes and equipment, through `init` and `sync`.

Usage: DIR properties|nodes [SEED]
"""

import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np
from property_graphs import load_openflights, openflights, server, withhold

import kgcomplete
from kgcomplete.config.settings import DEFAULTS
from kgcomplete.evaluation.discover import calibration_error

TOP, WITHHELD = 1000, 0.1
shape, seed = sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 0
airports, airlines, whole = openflights(sys.argv[1])
visible = withhold(whole, WITHHELD, seed)
airline, operates, uses = {
    "properties": ("airline", "airline", "equipment"),
    "nodes": ("carrier", "OPERATES", "USES"),
}[shape]


def table(routes):
    return dict(
        zip(
            zip(routes.source, routes.target, routes[airline], strict=True),
            routes.equipment,
            strict=True,
        )
    )


def popular_routes():
    """Pairs of an airline's busiest airports, by the routes that chance would give them."""
    scores = {}
    for name, own in visible.groupby(airline):
        ends = Counter([*own.source, *own.target]).most_common(40)
        scores |= {(a, b, name): m * n / len(own) for a, m in ends for b, n in ends if a < b}
    return [route for route in sorted(scores, key=scores.get, reverse=True) if route not in seen]


def popular_equipment():
    """The commonest aircraft, on routes that have none."""
    commonest = visible.equipment.explode().mode()[0]
    return [(route, commonest) for route, own in seen.items() if not own]


def progress(task, done, total):
    if done == total:
        print(f"{time.perf_counter() - started:5.0f} s  {task}", file=sys.stderr)


def mark(found):
    found["route"] = [
        (row.head, row.tail, {key.removeprefix("<-"): v for key, v in row.qualifiers}.get(operates))
        for row in found.itertuples()
    ]
    routes, equipment = found.query("kind == 'fact'")[:TOP], found.query("key == @uses")[:TOP]
    for name, rows, claims, baseline, is_right in (
        ("routes", routes, routes.route, popular_routes(), truth.__contains__),
        (
            "equipment",
            equipment,
            zip(equipment.route, equipment.value, strict=True),
            popular_equipment(),
            lambda claim: claim[1] in truth.get(claim[0], ()),
        ),
    ):
        right = np.array(list(map(is_right, claims)))
        is_written = rows.confidence.to_numpy() >= DEFAULTS.min_confidence
        print(
            f"{name}: {right.sum() / TOP:.3f} right "
            f"(popularity {sum(map(is_right, baseline[:TOP])) / TOP:.3f}), "
            f"mean confidence {rows.confidence.mean():.3f}, "
            f"calibration error {calibration_error(rows.confidence.to_numpy(), right):.3f}; "
            f"by default {is_written.sum()} are written, and {right[is_written].sum()} are right"
        )
        print(*(f"  {row.text}\n    {row.reasons[0]}" for row in rows[:2].itertuples()), sep="\n")


truth, seen = table(whole), table(visible)
with server() as (driver, scratch):
    load_openflights(driver, shape, airports, airlines, visible)
    print(kgcomplete.init(driver, out=scratch / "kgcomplete.toml").toml)
    # With no least confidence, so that there are always 1,000 of each kind to mark.
    settings = kgcomplete.Settings.read(scratch / "kgcomplete.toml", min_confidence=0)
    started = time.perf_counter()
    synced = kgcomplete.sync(driver, settings, state=scratch / "state", progress=progress)
    print(synced.quality.to_string(), *synced.notes, synced.written, sep="\n")
    print(f"sync: {time.perf_counter() - started:.0f} s")
    mark(synced.suggestions)
    print("Told the share:")
    mark(kgcomplete.suggest(replace(settings, missing_share=WITHHELD), state=scratch / "state"))

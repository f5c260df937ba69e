"""The paths from a context slot to a candidate, and the rules that they follow."""

import numpy as np

from kgcomplete.data.arrays import Ints, Records
from kgcomplete.learn.compiled import kernel, search
from kgcomplete.learn.hash_table import locate
from kgcomplete.models.evidence.csr import Adjacency, ContextSlots, all_edges_of
from kgcomplete.models.evidence.features.base import Batch, Family, Feature
from kgcomplete.models.evidence.rules import NARROW
from kgcomplete.models.evidence.walks import Scratch, set_places, walk

_WEAK = (0.0, 1e-5, 2e-3)  # The least precision to read a wide branch, after 1, 2 and more steps.
_SEARCH_COST = 5  # In steps of a scan.


class PathRules(Family):
    per_slot = True
    features = (
        Feature("precision_1", "Of the best rule of one step", 1e-3, gap=True),
        Feature("precision_2", "Of two steps", 1e-3),
        Feature("precision_long", "Of more", 1e-3),
        Feature("best_precision", "Of the best rule of any length", 1e-3, gap=True),
        Feature("second_precision", "Of the next best rule", 1e-3),
        Feature("total_precision", "Summed over paths", 1e-3, gap=True),
        Feature("pra_2", "Rule weight times typed walk's chance, summed: 2 steps", 1e-4, gap=True),
        Feature("pra_long", "More steps", 1e-4, gap=True),
        Feature("best_pra", "The highest of any one path", 1e-4),
        Feature("direct_edges", "Paths of one step", 1),
        Feature("random_walk_2", "The chance that a free walk arrives in 2 steps", 1e-4, gap=True),
        Feature("random_walk_3", "In 3", 1e-4),
        Feature("random_walk_long", "In more", 1e-4),
        Feature("best_confidence", "The highest of any rule", 0.03, gap=True),
        Feature("total_confidence", "Summed over paths", 0.03),
    )

    def fill(self, batch: Batch, out: Records) -> None:
        graph, rules = self.view.graph, self.view.rule_table
        with self.view.scratch() as scratch:
            _follow_paths(graph, rules, batch.slots, batch.candidates, scratch, out)


@kernel
def _follow_paths(
    graph: Adjacency, table: Records, slots: ContextSlots, listed: Ints, work: Scratch, out: Records
) -> None:
    tree, places, size = work.tree, work.places, listed.shape[1]
    (offsets, entities, types), (states, branches), targets = slots, tree, graph.targets
    best_rules = np.zeros(size, np.int64)
    for query in range(len(listed)):
        set_places(places, listed, query, True)
        for slot in range(offsets[query], offsets[query + 1]):
            nth = slot - offsets[query]
            for number in range(walk(graph, entities[slot], types[slot], nth, tree)):
                branch = branches[number]
                state, rule = states[branch.state], table[locate(table, branch.rule)]
                first, count, precision = branch.first, branch.count, rule.precision
                if count > NARROW and precision < _WEAK[min(state.steps, len(_WEAK) - 1)]:
                    continue
                is_scanned = count <= _SEARCH_COST * size
                for at in range(count if is_scanned else size):
                    target = targets[first + at] if is_scanned else listed[query, at]
                    place = places[target]
                    if place < 0 or target == state.previous:
                        continue
                    if not is_scanned and search(targets, first, count, target) < 0:
                        continue
                    found, steps = out[slot, place], state.steps + 1
                    pra = rule.weight * state.typed_chance / count
                    chance = state.free_chance / all_edges_of(graph, state.node)[1]
                    if steps == 1:
                        found.precision_1 = max(found.precision_1, precision)
                        found.direct_edges += 1
                    elif steps == 2:
                        found.precision_2 = max(found.precision_2, precision)
                        found.pra_2 += pra
                        found.random_walk_2 += chance
                    else:
                        found.precision_long = max(found.precision_long, precision)
                        found.pra_long += pra
                        found.random_walk_3 += chance * (steps == 3)
                        found.random_walk_long += chance * (steps > 3)
                    if precision > found.best_precision:
                        found.second_precision = found.best_precision
                        found.best_precision, best_rules[place] = precision, branch.rule
                    elif branch.rule != best_rules[place]:
                        found.second_precision = max(found.second_precision, precision)
                    found.total_precision += precision
                    found.best_pra = max(found.best_pra, pra)
                    found.best_confidence = max(found.best_confidence, rule.confidence)
                    found.total_confidence += rule.confidence
        set_places(places, listed, query, False)

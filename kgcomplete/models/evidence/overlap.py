"""A kernel for evidence from statements that hold several of a query's entities at once."""

import numpy as np

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.learn.compiled import kernel
from kgcomplete.models.evidence.adjacency import Incidence, Probes

_STATEMENTS = 1500
FEATURES = 9


@kernel
def overlap_features(
    facts: Incidence, probes: Probes, candidates: Ints, places: Ints, seen: np.ndarray, out: Floats
) -> None:
    """Describe the statements in which a candidate occurs with the context, for up to 255 queries.

    Columns: the most context entities in one statement, as a count and a share; with the
    candidate in the blank's role, the share in their own roles and in any; the statements with
    all, and with several, of the context; the best Jaccard index of the entities; the statements
    in that role with several in their own roles; the share of qualifier values found together.
    """
    mentions, rows, offsets, roles, entities = facts
    size = candidates.shape[1]
    for query in range(len(candidates)):
        start, stop = probes.offsets[query], probes.offsets[query + 1]
        contexts, blank = stop - start, probes.types[start] & 0xFFFFFFFF
        if contexts < 2:
            continue
        for place in range(size):
            places[candidates[query, place]] = place
        for probe in range(start, stop):
            entity = probes.entities[probe]
            low, high = mentions[entity], mentions[entity + 1]
            for mention in range(low, high, 1 + (high - low) * contexts // (2 * _STATEMENTS)):
                row = rows[mention]
                if seen[row] == query + 1:
                    continue
                seen[row] = query + 1
                loose, exact, values, all_values = 0, 0, 0, 1e-6
                for other in range(start, stop):
                    role, anywhere, in_role = probes.types[other] >> 32, False, False
                    for slot in range(offsets[row], offsets[row + 1]):
                        if entities[slot] == probes.entities[other]:
                            anywhere, in_role = True, in_role or roles[slot] == role
                    loose += anywhere
                    exact += in_role
                    values += anywhere and role % 3 == 2
                    all_values += role % 3 == 2
                union = offsets[row + 1] - offsets[row] - 1 + contexts - loose
                for slot in range(offsets[row], offsets[row + 1]):
                    place = places[entities[slot]]
                    if place < 0:
                        continue
                    found = out[query, place]
                    found[0] = max(found[0], loose)
                    found[1] = max(found[1], loose / contexts)
                    if roles[slot] == blank:
                        found[2] = max(found[2], exact / contexts)
                        found[3] = max(found[3], loose / contexts)
                        found[7] += exact > 1
                    found[4] += loose == contexts
                    found[5] += loose > 1
                    found[6] = max(found[6], loose / union)
                    found[8] = max(found[8], values / all_values)
        for place in range(size):
            places[candidates[query, place]] = -1

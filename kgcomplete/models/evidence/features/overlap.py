"""Statements in which a candidate occurs with several of a query's context entities at once."""

import numpy as np

from kgcomplete.data.arrays import Ints, Mask, Records
from kgcomplete.data.roles import is_key
from kgcomplete.learn.compiled import kernel
from kgcomplete.models.evidence.csr import ContextSlots, Incidence, roles_of
from kgcomplete.models.evidence.features.base import Batch, Family, Feature
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.walks import Scratch, set_places

_STATEMENTS = 3000  # Sampled for a query, so that hubs take no longer.


class QualifierOverlap(Family):
    needs = frozenset([Trait.QUALIFIERS])
    features = (
        Feature("overlap", "The most context entities in one statement with the candidate", 1),
        Feature("overlap_share", "The same, as a share of the context", 1),
        Feature("exact_share", "That share, with all of them in the query's roles", 1),
        Feature("role_share", "That share, with the candidate in the blank's role", 1),
        Feature("full_overlaps", "Statements with the whole context", 1),
        Feature("overlaps", "Statements with several context entities", 1),
        Feature("jaccard", "The best Jaccard index of the context and a statement's others", 1),
        Feature("exact_overlaps", "Statements with several, all in the query's roles", 1),
        Feature("value_share", "The highest share of the context's qualifier values", 1),
    )

    def fill(self, batch: Batch, out: Records) -> None:
        is_value = is_key(roles_of(batch.slots.types)[0])
        with self.view.scratch() as scratch:
            _overlap(self.view.incidence, batch.slots, is_value, batch.candidates, scratch, out)


@kernel
def _overlap(
    facts: Incidence, slots: ContextSlots, is_value: Mask, listed: Ints, work: Scratch, out: Records
) -> None:
    mentions, rows, offsets, roles, entities = facts
    (starts, context, types), places = slots, work.places
    read_by = np.zeros(len(offsets), np.int8)  # A job has under 127 queries.
    for query in range(len(listed)):
        start, stop = starts[query], starts[query + 1]
        size, (_, blank_role) = stop - start, roles_of(types[start])
        if size < 2:
            continue
        set_places(places, listed, query, True)
        for slot in range(start, stop):
            low, high = mentions[context[slot]], mentions[context[slot] + 1]
            for mention in range(low, high, 1 + (high - low) * size // _STATEMENTS):
                row = rows[mention]
                if read_by[row] == query + 1:
                    continue
                read_by[row] = query + 1
                common, exact, values, all_values = 0, 0, 0, 1e-6
                for other in range(start, stop):
                    (role, _), anywhere, in_role = roles_of(types[other]), False, False
                    for at in range(offsets[row], offsets[row + 1]):
                        if entities[at] == context[other]:
                            anywhere, in_role = True, in_role or roles[at] == role
                    common += anywhere
                    exact += in_role
                    values += anywhere and is_value[other]
                    all_values += is_value[other]
                union = offsets[row + 1] - offsets[row] - 1 + size - common
                for at in range(offsets[row], offsets[row + 1]):
                    if places[entities[at]] < 0:
                        continue
                    found = out[query, places[entities[at]]]
                    found.overlap = max(found.overlap, common)
                    found.overlap_share = max(found.overlap_share, common / size)
                    if roles[at] == blank_role:
                        found.exact_share = max(found.exact_share, exact / size)
                        found.role_share = max(found.role_share, common / size)
                        found.exact_overlaps += exact > 1
                    found.full_overlaps += common == size
                    found.overlaps += common > 1
                    found.jaccard = max(found.jaccard, common / union)
                    found.value_share = max(found.value_share, values / all_values)
        set_places(places, listed, query, False)

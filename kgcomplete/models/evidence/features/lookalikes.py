"""User-based collaborative filtering: what entities like a context entity answer to its question.

A link is a neighbour by one edge type, such as "born in Oslo". A look-alike shares a link with the
context entity, and votes if it has any answer.
"""

import numpy as np

from kgcomplete.data.arrays import Ints, Records
from kgcomplete.learn.compiled import kernel, spaced
from kgcomplete.models.evidence import csr
from kgcomplete.models.evidence.csr import Adjacency, ContextSlots, all_edges_of, edges_of
from kgcomplete.models.evidence.features.base import MAIN_SLOTS, Batch, Family, Feature
from kgcomplete.models.evidence.walks import Scratch, set_places

_LINKS = 62  # Each is a bit of an int64.
_SAMPLE = 128  # Of a link's holders, and of a voter's answers, so that hubs take no longer.
_PRIOR_MISSES = 3  # Additive smoothing.
_DE_BRUIJN = 0x03F79D71B4CB0A89  # Times a single bit, it gives each a different top six bits.
_BIT_OF = np.argsort([(_DE_BRUIJN << bit >> 58) & 63 for bit in range(64)])


class Lookalikes(Family):
    per_slot = True
    features = (
        Feature("votes", "Its share of the votes, weighted by similarity", 0.01, gap=True),
        Feature("cubed_votes", "Weighted by its cube, so the nearest decide", 0.01, gap=True),
        Feature("nearest_voter", "The highest similarity among its voters", 0.01),
        Feature("best_link_vote", "Its highest share of one link's voters", 0.01, gap=True),
        Feature("second_link_vote", "The next highest", 0.01),
        Feature("mean_link_vote", "The mean over links", 0.01),
        Feature("best_link_share", "Its highest share of all a link's holders", 0.01),
    )

    def fill(self, batch: Batch, out: Records) -> None:
        with self.view.scratch() as scratch:
            _vote(self.view.graph, batch.slots, batch.candidates, scratch, out)


@kernel
def _vote(
    graph: Adjacency, slots: ContextSlots, candidates: Ints, scratch: Scratch, out: Records
) -> None:
    """`tallies` counts, by link: each candidate's voters, then all voters, then all holders."""
    (groups, _, edges, targets, inverse_groups), (offsets, entities, types) = graph, slots
    (_, places, similarities, shared, lookalikes, _), size = scratch, candidates.shape[1]
    links, tallies = np.empty(_LINKS, np.int32), np.empty((size + 2, _LINKS), np.float32)
    voters, holders = size, size + 1
    for query in range(len(candidates)):
        set_places(places, candidates, query, True)
        for slot in range(offsets[query], min(offsets[query + 1], offsets[query] + MAIN_SLOTS)):
            # Find the look-alikes. As in Adamic-Adar, a rare link weighs more.
            entity, n_links, n_lookalikes, all_weights = entities[slot], 0, 0, 1e-6
            share, degree = csr.fair_share(graph, entity, _LINKS), all_edges_of(graph, entity)[1]
            for group in range(groups[entity], groups[entity + 1]):
                width = edges[group + 1] - edges[group]
                for number in range(min(width, share)):
                    link = inverse_groups[edges[group] + spaced(number, min(width, share), width)]
                    first, count = edges[link], edges[link + 1] - edges[link]
                    if count < 2 or n_links == _LINKS:
                        continue
                    taken, weight = min(count, _SAMPLE), count**-0.5
                    all_weights += weight
                    for member in range(taken):
                        other = targets[first + spaced(member, taken, count)]
                        if other != entity:
                            lookalikes[n_lookalikes] = other
                            n_lookalikes += shared[other] == 0
                            shared[other] |= 1 << n_links
                            similarities[other] += weight
                    for row in range(holders):
                        tallies[row, n_links] = 0
                    tallies[holders, n_links] = taken - 1
                    n_links += 1
            # Count their votes. One with more edges than the entity is less like it.
            all_votes, all_cubes = 1e-3, 1e-6
            for number in range(n_lookalikes):
                other = lookalikes[number]
                bits, similarity = shared[other], similarities[other] / all_weights
                shared[other], similarities[other] = 0, 0
                first, count = edges_of(graph, other, types[slot])
                if count == 0:
                    continue
                n_shared, taken = 0, min(count, _SAMPLE)
                while bits:
                    links[n_shared] = _BIT_OF[((bits & -bits) * _DE_BRUIJN >> 58) & 63]
                    tallies[voters, links[n_shared]] += 1
                    bits &= bits - 1
                    n_shared += 1
                similarity *= min(1.0, degree / all_edges_of(graph, other)[1]) ** 0.5
                cube = similarity * similarity * similarity
                all_votes, all_cubes = all_votes + similarity, all_cubes + cube
                for member in range(taken):
                    place = places[targets[first + spaced(member, taken, count)]]
                    if place >= 0:
                        found = out[slot, place]
                        found.votes += similarity
                        found.cubed_votes += cube
                        found.nearest_voter = max(found.nearest_voter, similarity)
                        for at in range(n_shared):
                            tallies[place, links[at]] += 1
            # Turn the counts into shares.
            for place in range(size):
                found = out[slot, place]
                if found.votes == 0:
                    continue
                found.votes /= all_votes
                found.cubed_votes /= all_cubes
                best, second, total, of_holders = 0.0, 0.0, 0.0, 0.0
                for link in range(n_links):
                    own = tallies[place, link]
                    vote = own / (tallies[voters, link] + _PRIOR_MISSES)
                    best, second = max(best, vote), max(second, min(best, vote))
                    total += vote
                    of_holders = max(of_holders, own / (tallies[holders, link] + _PRIOR_MISSES))
                found.best_link_vote, found.second_link_vote = best, second
                found.mean_link_vote, found.best_link_share = total / n_links, of_holders
        set_places(places, candidates, query, False)

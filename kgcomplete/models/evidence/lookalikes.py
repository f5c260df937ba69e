"""Kernels for evidence from entities that resemble a query's context, or its known answers.

A trait is a typed neighbour, such as "born in Oslo". Its holders are one group of the adjacency.
"""

import math

import numpy as np

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.learn.compiled import kernel
from kgcomplete.models.evidence.adjacency import (
    Adjacency,
    Probes,
    edges_of,
    fair_share,
    search,
)

CONTEXTS = 4
"""Look-alikes are sought for this many context slots."""
TRAITS = 62
HOLDERS = 128
_ANSWERS = 128
CONTEXT_UNITS = [1e-2] * 7
ANSWER_UNITS = [1e-2] * 5 + [10] * 4 + [1] * 5 + [0.1]
CLOSENESS = slice(5, 9)

# Multiplying a single bit by this number gives each of the 64 a different top six bits.
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_OF = np.argsort([(_DE_BRUIJN << bit >> 58) & 63 for bit in range(64)])


@kernel
def context_features(
    graph: Adjacency,
    probes: Probes,
    candidates: Ints,
    places: Ints,
    shared: Ints,
    likeness: Floats,
    touched: Ints,
    tallies: Floats,
    out: Floats,
) -> None:
    """What the entities that share traits with a context entity answer to the same question.

    Columns: votes by likeness and by its cube; the likest voter; then, over the traits, the best,
    second-best and mean share of answering holders with this answer, and the best of all holders.
    """
    groups, types, edges, targets, backs = graph
    size = candidates.shape[1]
    answering, holding = size, size + 1
    for query in range(len(candidates)):
        for place in range(size):
            places[candidates[query, place]] = place
        start = probes.offsets[query]
        for probe in range(start, min(probes.offsets[query + 1], start + CONTEXTS)):
            entity, kind = probes.entities[probe], probes.types[probe]
            share = fair_share(groups, edges, entity, TRAITS)
            traits, count, whole = 0, 0, 1e-6
            for group in range(groups[entity], groups[entity + 1]):
                width = edges[group + 1] - edges[group]
                for number in range(min(width, share)):
                    trait = backs[edges[group] + number * width // min(width, share)]
                    holders = edges[trait + 1] - edges[trait]
                    if holders < 2 or traits == TRAITS:
                        continue
                    taken, weight = min(holders, HOLDERS), holders**-0.5
                    whole += weight
                    for member in range(taken):
                        other = targets[edges[trait] + member * holders // taken]
                        if other != entity:
                            if shared[other] == 0:
                                touched[count] = other
                                count += 1
                            shared[other] |= 1 << traits
                            likeness[other] += weight
                    for place in range(size + 1):
                        tallies[place, traits] = 0
                    tallies[holding, traits] = taken - 1
                    traits += 1
            votes, cubes = 1e-3, 1e-6
            bits = touched[len(touched) - TRAITS :]
            for number in range(count):
                other = touched[number]
                mask, like = shared[other], likeness[other] / whole
                shared[other], likeness[other] = 0, 0
                first, width = edges_of(groups, types, edges, other, kind)
                if width == 0:
                    continue
                n_bits = 0
                while mask:
                    bits[n_bits] = _BIT_OF[((mask & -mask) * _DE_BRUIJN >> 58) & 63]
                    tallies[answering, bits[n_bits]] += 1
                    mask &= mask - 1
                    n_bits += 1
                degree = edges[groups[other + 1]] - edges[groups[other]]
                like *= (
                    min(1.0, (edges[groups[entity + 1]] - edges[groups[entity]]) / degree) ** 0.5
                )
                votes += like
                cubes += like * like * like
                taken = min(width, _ANSWERS)
                for member in range(taken):
                    step = member if width == taken else member * width // taken
                    place = places[targets[first + step]]
                    if place >= 0:
                        out[probe, place, 0] += like
                        out[probe, place, 1] += like * like * like
                        out[probe, place, 2] = max(out[probe, place, 2], like)
                        for bit in range(n_bits):
                            tallies[place, bits[bit]] += 1
            for place in range(size):
                if out[probe, place, 0] == 0:
                    continue
                out[probe, place, 0] /= votes
                out[probe, place, 1] /= cubes
                best, second, total, plain = 0.0, 0.0, 0.0, 0.0
                for trait in range(traits):
                    held = tallies[place, trait] / (tallies[answering, trait] + 3)
                    second = max(second, min(best, held))
                    best = max(best, held)
                    total += held
                    plain = max(plain, tallies[place, trait] / (tallies[holding, trait] + 3))
                out[probe, place, 3], out[probe, place, 4] = best, second
                out[probe, place, 5], out[probe, place, 6] = total / traits, plain
        for place in range(size):
            places[candidates[query, place]] = -1


@kernel
def answer_features(
    graph: Adjacency,
    probes: Probes,
    candidates: Ints,
    held: np.ndarray,
    out: Floats,
) -> None:
    """How a candidate compares with the answers that a context entity already has.

    Columns: over the candidate's traits, the best, second-best and mean share of holders that are
    answers; the best share of answers that hold one; a sum by rarity; four left for `CLOSENESS`;
    how many answers the entity has, and how many the candidate is one for; the entity's degree;
    whether the candidate is the entity; whether it has such a link to the entity already; the
    share of its traits that any answer holds.
    """
    groups, types, edges, targets, backs = graph
    for query in range(len(candidates)):
        start = probes.offsets[query]
        for probe in range(start, min(probes.offsets[query + 1], start + CONTEXTS)):
            entity, kind = probes.entities[probe], probes.types[probe]
            reverse = (kind >> 32) | ((kind & 0xFFFFFFFF) << 32)
            first, known = edges_of(groups, types, edges, entity, kind)
            sampled = min(known, _ANSWERS)
            for turn in range(2):
                for number in range(sampled):
                    answer = targets[first + number * known // sampled]
                    low, high = edges[groups[answer]], edges[groups[answer + 1]]
                    for edge in range(low, high, 1 + (high - low) // HOLDERS):
                        held[backs[edge]] = 0 if turn else held[backs[edge]] + 1
                for place in range(0 if turn else candidates.shape[1]):
                    candidate = candidates[query, place]
                    low, high = edges[groups[candidate]], edges[groups[candidate + 1]]
                    best, second, total, common, rare, any_held, seen = (
                        0.0,
                        0.0,
                        0.0,
                        0.0,
                        0.0,
                        0,
                        0,
                    )
                    for edge in range(low, high if known else low, 1 + (high - low) // HOLDERS):
                        times, trait = float(held[backs[edge]]), backs[edge]
                        seen += 1
                        if times > 0 and targets[edge] != entity:
                            holders = edges[trait + 1] - edges[trait]
                            share = min(1.0, (1 + (times - 1) * known / sampled) / (holders + 2))
                            second = max(second, min(best, share))
                            best = max(best, share)
                            total += share
                            common = max(common, times / (sampled + 1))
                            rare += times / (sampled * math.sqrt(holders))
                            any_held += 1
                    row = out[probe, place]
                    row[0], row[1], row[2] = best, second, total / max(seen, 1)
                    row[3], row[4] = common, rare
                    _, count = edges_of(groups, types, edges, candidate, reverse)
                    row[9], row[10] = known, count
                    row[11] = edges[groups[entity + 1]] - edges[groups[entity]]
                    row[12] = candidate == entity
                    row[13] = search(targets, first, first + known, candidate) >= 0
                    row[14] = any_held / max(seen, 1)

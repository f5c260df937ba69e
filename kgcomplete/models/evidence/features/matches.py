"""The values that a candidate shares with a context entity, and the rules that they follow."""

from typing import ClassVar

import numpy as np

from kgcomplete.data.arrays import Records
from kgcomplete.models.evidence.csr import ContextSlots, inverse
from kgcomplete.models.evidence.features.base import Batch, Family, Feature
from kgcomplete.models.evidence.text.matching import MatchRules
from kgcomplete.models.evidence.text.values import WHOLE, way_of
from kgcomplete.models.evidence.traits import Trait

_PRIOR_TRIALS = 3  # How many cases of one value weigh as much as its rule's precision.


class MatchingValues(Family):
    needs = frozenset([Trait.MATCHES])
    is_batched, prefix = True, ""
    features: ClassVar[tuple[Feature, ...]] = (
        Feature("match_precision", "Of the best rule that matches it", 0.01, gap=True),
        Feature("sure_match", "The same, as the log of how seldom that rule errs", gap=True),
        Feature("total_match_precision", "Summed over matches", 0.01),
        Feature("match_recall", "The highest share of the type's edges that such a rule finds"),
        Feature(
            "value_precision", "How often others with the value are linked to it", 0.01, gap=True
        ),
        Feature("answer_precision", "How often the context is linked to others with it", 0.01),
        Feature("rare_match", "1 / sqrt(the value's holders), on the context's side", 0.01),
        Feature("sole_match", "The same on the candidate's side", 0.01),
        Feature("named_early", "1 / sqrt(the word at which the context's text names it)"),
        Feature("names_early", "The same for the context in the candidate's text"),
    )

    def rules_and_slots(self, batch: Batch) -> tuple[MatchRules, ContextSlots]:
        return self.view.matches, batch.slots

    def fill(self, batch: Batch, out: Records) -> None:
        rules, slots = self.rules_and_slots(batch)
        index, (queries, found) = rules.index, rules.of_queries(slots)
        held = rules.places(found.other, queries, batch.candidates)
        rows, places = np.nonzero(held >= 0)
        is_other = batch.candidates[queries[rows], places] != slots.entities[found.askers[rows]]
        rows, places = rows[is_other], places[is_other]
        found, held, cells = found.take(rows), held[rows, places], (queries[rows], places)
        nodes, types = slots.entities[found.askers], slots.types[found.askers]
        precision, own, other = rules.precision[found.rules], *map(index.sizes, found[2:4])
        prior = _PRIOR_TRIALS * precision
        linked = rules.links(batch.candidates[cells], inverse(types), found.own)
        answered = rules.links(nodes, types, found.other)
        is_named, names = (way_of(index.channels[x]) != WHOLE for x in (found.own, found.other))
        np.add.at(out[self.prefix + "total_match_precision"], cells, precision)
        for name, values in {
            "match_precision": precision,
            "sure_match": -np.log(1.001 - precision),
            "match_recall": rules.recall[found.rules],
            "value_precision": (linked + prior) / (own - 1 + _PRIOR_TRIALS),
            "answer_precision": (answered + prior) / (other - 1 + _PRIOR_TRIALS),
            "rare_match": own**-0.5,
            "sole_match": other**-0.5,
            "named_early": is_named * (index.positions[found.held] + 1.0) ** -0.5,
            "names_early": names * (index.positions[held] + 1.0) ** -0.5,
        }.items():
            np.maximum.at(out[self.prefix + name], cells, values.astype(np.float32))


class StatementMatches(MatchingValues):
    """The same for the values in the text of the statement that is asked about."""

    needs, prefix = frozenset([Trait.STATEMENT_MATCHES]), "own_"
    features = tuple(each._replace(name=f"own_{each.name}") for each in MatchingValues.features)

    def rules_and_slots(self, batch: Batch) -> tuple[MatchRules, ContextSlots]:
        return self.view.statement_matches, self.view.statements.own_slots(batch.queries)

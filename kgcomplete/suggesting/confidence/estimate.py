"""How much a graph lacks: its counts and its backtest, joined in one estimate for each stratum."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.special import softmax

from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, runs
from kgcomplete.data.redundancy import REDUNDANT_SHARE, Redundancy
from kgcomplete.data.roles import HEAD, is_key, predicate_of, role_of, target_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting.confidence import evidence, shares
from kgcomplete.suggesting.confidence.shares import Witness
from kgcomplete.suggesting.confidence.strata import END, INVERSES, WHOLE, role_and_part, stratum_of
from kgcomplete.suggesting.gaps.census import Group, Slot, count_gaps
from kgcomplete.suggesting.holdout import HIDDEN
lazy from kgcomplete.models.base import Reference

_SILENT = np.zeros(len(shares.SHARES))  # The log likelihood where there is no evidence.
_EXACT_AMONG_EXACT = 0.9  # The prior for one more pattern, where those tested are exact.
_RELATIONS, _KEYS = 0, 1  # The pools.
_PRINCIPAL = 0.3  # A slot with a smaller part of its stratum's examples does not stand for it.
_ALL_INVERSES = 0.98  # With this share of them, a relation's inverses are made by a loader.
_TESTED_HITS, _TESTED_FOR_SURE, _NEARLY_EXACT = 10, 50, (0.15, 0.8)
"""The prior of a nearly exact list grows, within these bounds, with the strata that have hits."""
_MOST_DOUBT = 4  # A share with a log likelihood this far below the best is refuted.
_GROWN = 1.25  # With this many times the gaps, a slot is no longer as the backtest saw it.
_MANY_ACCEPTED = 0.01  # Of a target's examples: enough to make it look more complete.
_LEAST_SPLIT = 0.01  # Keeps rho finite where the graph has every inverse.

type _Subject = int | Slot | Reference
"""What a witness speaks of. A number is a stratum."""


class Estimate:
    def __init__(
        self,
        snapshot: Snapshot,
        slots: list[Slot],
        lists: Iterable[tuple[Ints, Mask]] = (),
        stated: Mapping[str, float] = {},
        gaps_then: Ints | None = None,
        references: Iterable[Reference] = (),
    ) -> None:
        """`lists` are a backtest's strata and hits, best first. `stated` shares override.

        `gaps_then` has the result of `count_gaps` at the time of that backtest.
        """
        self._snapshot, self._stated = snapshot, stated
        self._split = Splitter().chances_alone(snapshot).clip(_LEAST_SPLIT, 1)
        now = count_gaps(slots, snapshot.vocabulary.n_roles)
        then = now if gaps_then is None else np.append(gaps_then, now[len(gaps_then) :])
        self._filled = np.maximum(then - now, 0)
        self._principal = _principal_slots(snapshot, slots)
        said = self._of_counts(slots) | self._of_inverses()
        by_stratum = {each: hits[at] for strata, hits in lists for each, at in runs(strata)}
        # Of many relations, the most complete ones are likely to be nearly exact.
        tested = sum(hits.sum() >= _TESTED_HITS for hits in by_stratum.values())
        self._nearly_exact = float(np.clip(tested / _TESTED_FOR_SURE, *_NEARLY_EXACT))
        grown = target_of(np.flatnonzero(now > _GROWN * then))
        for stratum, hits in by_stratum.items():
            counted, (role, _) = said.get(stratum), role_and_part(np.array(stratum))
            # Of gaps that are newer than the backtest, only counting knows.
            if not (counted and counted.is_counted and int(role) in grown):
                said[stratum] = self._with_hits(stratum, counted, hits)
        completed = np.setdiff1d(
            _accepted_targets(snapshot), target_of(np.flatnonzero(self._filled))
        )
        for key, witness in said.items():
            if isinstance(key, int) and not self._speaks_for_graph(key, witness, completed):
                said[key] = witness._replace(may_vote=False)
        for each in references:
            said[each] = Witness(
                _of_reference(each)[0], _RELATIONS, is_counted=True, may_vote=False
            )
        silent = Witness(_SILENT, _RELATIONS), Witness(_SILENT, _KEYS)
        *known, self._of_relations, self._of_keys = shares.posteriors([*said.values(), *silent])
        self._posteriors: dict[_Subject, Floats] = dict(zip(said, known, strict=True))
        self._said = said

    def _speaks_for_graph(self, stratum: int, witness: Witness, completed: Ints) -> bool:
        """What curators have `completed` says nothing of how complete the rest is.

        Nor does the completeness of what is lost together with a fact: its inverse, or a qualifier
        that identifies it.
        """
        role, part = role_and_part(np.array(stratum))
        goes_with_fact = part == INVERSES or role in self._snapshot.identity.key_roles
        is_complete = witness.log_likelihood.argmax() == 0
        return target_of(role) not in completed and not (goes_with_fact and is_complete)

    def _of_counts(self, slots: list[Slot]) -> dict[_Subject, Witness]:
        """A stratum's principal slot speaks for it. Another uniform one speaks for itself, if it
        takes just one value: a part of an open-ended relation lacks what the rest does.
        """
        said: dict[_Subject, Witness] = {}
        for slot in slots:
            is_principal = self._principal.get(_stratum(slot)) is slot
            if slot.required is None and (is_principal or (slot.is_uniform and slot.takes_one)):
                shown, _ = self._counted(slot, slot.groups[0])
                if not slot.is_uniform:  # Its best group was picked, and may be so by nature.
                    shown = np.maximum(shown, shown.max() - _MOST_DOUBT)
                witness = Witness(shown, _pool(slot.role), slot.is_uniform, may_vote=is_principal)
                said[_stratum(slot) if is_principal else slot] = witness
        return said

    def _of_inverses(self) -> dict[_Subject, Witness]:
        """A missing inverse is a gap that can be counted too."""
        redundancy, said = Redundancy.of(self._snapshot), dict[_Subject, Witness]()
        for relation in np.flatnonzero(redundancy.share >= REDUNDANT_SHARE).tolist():
            share, size = redundancy.share[relation], redundancy.size[relation]
            sizes = np.rint([(1 - share) * size, share * size])
            shown, _ = evidence.from_counts(sizes, is_uniform=False)
            stratum = int(stratum_of(role_of(relation, HEAD), INVERSES))
            said[stratum] = Witness(shown, _RELATIONS, is_apart=bool(share >= _ALL_INVERSES))
        return said

    def _with_hits(self, stratum: int, counted: Witness | None, hits: Mask) -> Witness:
        role = int(role_and_part(np.array(stratum))[0])
        # Both directions of a fact are seldom lost at the rate at which the backtest hides them.
        is_paired = Redundancy.of(self._snapshot).share[predicate_of(role)] >= REDUNDANT_SHARE
        witness = counted or Witness(_SILENT, _pool(role), is_apart=bool(is_paired))
        shown = self._ceiling(stratum, hits).log_likelihood
        if witness.is_counted:
            # The hits are at the same gaps. They add nothing, unless they show that fewer are lost.
            bound = np.maximum.accumulate(shown[::-1])[::-1]
            if bound[witness.log_likelihood.argmax()] < bound.max() - _MOST_DOUBT:
                return Witness(shown, witness.pool)
            shown = bound
        return witness._replace(log_likelihood=witness.log_likelihood + shown)

    def _counted(self, slot: Slot, group: Group) -> tuple[Floats, Floats]:
        """Gaps that were filled since the backtest still show how much the graph lacks."""
        sizes, is_main = group.sizes.copy(), group is slot.groups[0]
        if is_main and self._principal.get(_stratum(slot)) is slot:
            sizes[:2] += np.array([1, -1]) * min(self._filled[slot.role], sizes[1])
        return evidence.from_counts(sizes, slot.is_uniform and is_main)

    def _hidden_shares(self, strata: Ints) -> Floats:
        """The backtest hides most inverses together with their facts, where they are no test."""
        roles, parts = role_and_part(strata)
        return HIDDEN * np.where(parts == INVERSES, self._split[predicate_of(roles)], 1)

    def _ceiling(self, stratum: int, hits: Mask, exact: float = 0) -> evidence.Ceiling:
        (hidden,) = self._hidden_shares(np.array([stratum]))
        return evidence.from_hits(hits, hidden, self._nearly_exact, exact)

    def _posterior(self, stratum: int) -> Floats:
        role, _ = role_and_part(np.array(stratum))
        return self._posteriors.get(stratum, self._of_keys if is_key(role) else self._of_relations)

    def stated_share(self, role: int) -> float | None:
        name = self._snapshot.vocabulary.predicates[predicate_of(role)]
        return self._stated.get(name, self._stated.get(""))

    def override(self, stratum: int) -> float | None:
        """The stated share, unless these are inverses and they prove to be more complete.

        Lost facts often take their inverses with them, and then those that run one way are whole.
        """
        role, part = map(int, role_and_part(np.array(stratum)))
        stated = self.stated_share(role)
        if not stated or part != INVERSES or stratum not in self._said:
            return stated
        shown = self._said[stratum].log_likelihood
        most = shares.SHARES[shown >= shown.max() - _MOST_DOUBT].max()
        return stated if stated <= most else None

    def share(self, target: int) -> float:
        """The estimate for a relation or a key, whatever was stated: its posterior mean."""
        return float(self._posterior(int(stratum_of(target, WHOLE))) @ shares.SHARES)

    def plausible(self, target: int) -> tuple[float, float]:
        """The lowest and the highest share that the estimate leaves likely."""
        likely = shares.quantiles(self._posterior(int(stratum_of(target, WHOLE))))[1:-1]
        return float(likely[0]), float(likely[-1])

    def rhos(self, strata: Ints) -> Floats:
        """For each stratum, equally likely numbers of missing examples for each hidden one."""
        each = distinct(strata)
        rows = np.array([shares.quantiles(self._posterior(stratum)) for stratum in each.tolist()])
        for row, stratum in zip(rows, each.tolist(), strict=True):
            row[:] = self.override(stratum) or row
        rows = rows / (1 - rows) / self._hidden_shares(each)[:, None]
        return np.asarray(rows[np.searchsorted(each, strata)], np.float32)

    def exactness(self, stratum: int, hits: Mask) -> tuple[Ints, Floats]:
        """For a graph of exact patterns: depths in a list, and the chance that all so far are true.

        The graph's share is not estimated on that assumption, or equally noisy relations would
        pass for exact ones that lack a lot.
        """
        usual, exact = (self._ceiling(stratum, hits, prior) for prior in (0, _EXACT_AMONG_EXACT))
        gain = exact.log_likelihood - usual.log_likelihood
        weights = softmax(np.log(self._posterior(stratum) + 1e-300) + gain)
        if stated := self.override(stratum):
            weights = np.eye(len(weights))[np.abs(shares.SHARES - stated).argmin()]
        return exact.depths, weights @ exact.exactness

    def unmet(self, reference: Reference) -> float:
        """The chance that a node which names its answer, and has none, should have it."""
        _, by_share = _of_reference(reference)
        return float(self._posteriors[reference] @ by_share) * evidence.less_exceptions(
            len(reference.unmet)
        )

    def lost(self, slot: Slot, group: Group) -> float:
        """The chance that one of a group's empty slots should have a value."""
        if slot.required is not None:
            return float(slot.required)
        if not (group.is_usual or slot.sort == "end") or not group.having:
            return 0.0
        _, by_share = self._counted(slot, group)
        lost = float(self._posteriors.get(slot, self._posterior(_stratum(slot))) @ by_share)
        if stated := self.stated_share(slot.role):
            lost = max(lost, float(np.interp(stated, shares.SHARES, by_share)))
        return lost if slot.sort == "end" else lost * evidence.less_exceptions(len(group.empty))


def _of_reference(reference: Reference) -> tuple[Floats, Floats]:
    """The nodes that it gives an answer are like the holders of a uniform slot."""
    return evidence.from_counts(np.array([len(reference.unmet), reference.met]), is_uniform=True)


def _principal_slots(snapshot: Snapshot, slots: list[Slot]) -> dict[int, Slot]:
    """By stratum: the largest of its slots that expect one value, if it holds much of it."""
    examples, found = np.bincount(snapshot.facts.roles, minlength=snapshot.vocabulary.n_roles), {}
    for slot in sorted(slots, key=lambda slot: slot.groups[0].having):
        main = slot.groups[0]
        is_large = main.having >= _PRINCIPAL * examples[slot.role]
        if main.expects_one and is_large:
            found[_stratum(slot)] = slot
    return found


def _pool(role: int) -> int:
    return _KEYS if is_key(role) else _RELATIONS


def _stratum(slot: Slot) -> int:
    return int(stratum_of(slot.role, END if slot.sort == "end" else WHOLE))


def _accepted_targets(snapshot: Snapshot) -> Ints:
    """Those with many suggestions that were decided on, and are now in the graph."""
    facts, new, added = snapshot.facts, snapshot.decided_facts, snapshot.decided_qualifiers
    if not len(new) and not len(added):
        return np.zeros(0, np.int64)
    is_fact = among(new.triple_keys(), facts.triple_keys())
    is_added = among(
        added.qualifier_keys()[added.lasts], facts.piecewise(Statements.qualifier_keys)
    )
    roles = np.append(new.roles[new.starts][is_fact], added.roles[added.lasts][is_added])
    examples = np.bincount(facts.roles)
    return np.flatnonzero(np.bincount(roles, minlength=len(examples)) > _MANY_ACCEPTED * examples)

"""How much a graph lacks: its counts and its backtest, joined in one estimate for each stratum."""

from collections.abc import Iterable, Mapping

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, runs
from kgcomplete.data.redundancy import REDUNDANT_SHARE, Redundancy
from kgcomplete.data.roles import HEAD, is_key, predicate_of, role_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting.confidence import evidence, shares
from kgcomplete.suggesting.confidence.strata import END, INVERSES, WHOLE, role_and_part, stratum_of
from kgcomplete.suggesting.gaps.census import Group, Slot
from kgcomplete.suggesting.holdout import HIDDEN

_SILENT = np.zeros(len(shares.SHARES))  # The log likelihood where there is no evidence.
_LEAST_SPLIT = 0.01  # Keeps rho finite where the graph has every inverse.


class Estimate:
    def __init__(
        self,
        snapshot: Snapshot,
        slots: list[Slot],
        lists: Iterable[tuple[Ints, Mask]] = (),
        stated: Mapping[str, float] = {},
    ) -> None:
        """`lists` are a backtest's strata and hits, best first. `stated` shares override."""
        self._snapshot, self._stated = snapshot, stated
        self._split = Splitter().chances_alone(snapshot).clip(_LEAST_SPLIT, 1)
        redundant = np.flatnonzero(Redundancy.of(snapshot).share >= REDUNDANT_SHARE)
        uniform = [_stratum(slot) for slot in slots if slot.is_uniform]
        said = self._evidence(slots, redundant, lists, set(uniform))

        strata = np.array(list(said), np.int64)
        roles, _ = role_and_part(strata)
        is_counted = among(strata, uniform)
        is_apart = is_counted | among(predicate_of(roles), redundant)
        is_detail = is_key(roles) | snapshot.vocabulary.is_given[predicate_of(roles)]
        # Two more rows stand for the relations, and the keys, that nothing speaks for.
        *known, self._of_relations, self._of_keys = shares.posteriors(
            np.array([*said.values(), _SILENT, _SILENT]),
            np.append(is_apart, [False, False]),
            np.append(is_counted, [False, False]),
            pools=np.append(is_detail, [0, 1]),
        )
        self._posteriors: dict[int, Floats] = dict(zip(said, known, strict=True))

    def _evidence(
        self,
        slots: list[Slot],
        redundant: Ints,
        lists: Iterable[tuple[Ints, Mask]],
        uniform: set[int],
    ) -> dict[int, Floats]:
        """The log likelihood of each share, by stratum."""
        said: dict[int, Floats] = {}
        # A stratum's slots are views of the same losses, so only the largest has a say.
        for slot in sorted(slots, key=lambda slot: slot.groups[0].having):
            if slot.required is None and slot.groups[0].expects_one:
                said[_stratum(slot)], _ = _counted(slot, slot.groups[0])
        redundancy = Redundancy.of(self._snapshot)
        for relation in redundant.tolist():
            repeated = round(redundancy.share[relation] * redundancy.size[relation])
            sizes = np.array([redundancy.size[relation] - repeated, repeated])
            stratum = int(stratum_of(role_of(relation, HEAD), INVERSES))
            said[stratum], _ = evidence.from_counts(sizes, is_uniform=False)
        for strata, hits in lists:
            for stratum, at in runs(strata):
                shown = evidence.from_hits(hits[at], self._hidden_shares(np.array([stratum]))[0])
                if stratum in uniform:
                    # Its gaps are counted already. The hits can only show that fewer are lost.
                    shown = np.maximum.accumulate(shown[::-1])[::-1]
                said[stratum] = said.get(stratum, _SILENT) + shown
        return said

    def _hidden_shares(self, strata: Ints) -> Floats:
        """The backtest hides most inverses together with their facts, where they are no test."""
        roles, parts = role_and_part(strata)
        return HIDDEN * np.where(parts == INVERSES, self._split[predicate_of(roles)], 1)

    def _posterior(self, stratum: int) -> Floats:
        role, _ = role_and_part(np.array(stratum))
        return self._posteriors.get(stratum, self._of_keys if is_key(role) else self._of_relations)

    def stated_share(self, role: int) -> float | None:
        name = self._snapshot.vocabulary.predicates[predicate_of(role)]
        return self._stated.get(name, self._stated.get(""))

    def share(self, target: int) -> float:
        """The estimate for a relation or a key, whatever was stated: its posterior mean."""
        return float(self._posterior(int(stratum_of(target, WHOLE))) @ shares.SHARES)

    def rhos(self, strata: Ints) -> Floats:
        """For each stratum, equally likely numbers of missing examples for each hidden one."""
        each = distinct(strata)
        rows = np.array([shares.quantiles(self._posterior(stratum)) for stratum in each.tolist()])
        for row, role in zip(rows, role_and_part(each)[0].tolist(), strict=True):
            row[:] = self.stated_share(role) or row
        rows = rows / (1 - rows) / self._hidden_shares(each)[:, None]
        return np.asarray(rows[np.searchsorted(each, strata)], np.float32)

    def lost(self, slot: Slot, group: Group) -> float:
        """The chance that one of a group's empty slots should have a value."""
        if slot.required is not None:
            return float(slot.required)
        if not (group.is_usual or slot.sort == "end") or not group.having:
            return 0.0
        _, by_share = _counted(slot, group)
        lost = float(self._posterior(_stratum(slot)) @ by_share)
        if stated := self.stated_share(slot.role):
            lost = max(lost, float(np.interp(stated, shares.SHARES, by_share)))
        return lost if slot.sort == "end" else lost * evidence.less_exceptions(len(group.empty))


def _stratum(slot: Slot) -> int:
    return int(stratum_of(slot.role, END if slot.sort == "end" else WHOLE))


def _counted(slot: Slot, group: Group) -> tuple[Floats, Floats]:
    return evidence.from_counts(group.sizes, slot.is_uniform and group is slot.groups[0])

"""Gaps that can be seen: count who has each slot, and who among the comparable lacks it."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from kgcomplete.data.arrays import Hashes, Ints, Mask, among, distinct, distinct_pairs, mix, runs
from kgcomplete.data.queries import Queries
from kgcomplete.data.redundancy import REDUNDANT_SHARE, Redundancy
from kgcomplete.data.roles import HEAD, TAIL, is_key, position_of, predicate_of, role_of
from kgcomplete.data.schema import role_parts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.errors import InputError
from kgcomplete.suggesting.candidates import Candidates
from kgcomplete.suggesting.gaps import holders as tables
from kgcomplete.suggesting.gaps.comparable import LEAST_HAVING
from kgcomplete.suggesting.gaps.holders import NO_LABEL, Holders, main_labels
from kgcomplete.suggesting.kinds import Kind, Qualifier, statement_kinds

Sort = Literal["relationship", "qualifier", "end"]
type Required = dict[str, dict[str, bool]]
"""By holder and slot, where the user has said: whether every holder should have it."""

USUAL = 0.4
"""A slot is usual among holders if this share have it. Under a half, to allow for luck."""
LIKELY = 0.5  # From here on, a gap is more likely lost than optional.
_MOSTLY_ONE = 0.6  # Of those that have a slot: with just one value.
_NEARLY_ALL = 0.95  # Of those that have a slot: alike, so that it is no matter of degree.
_MIXED = 0.2
"""If this share of holders reach several labels by one type, each label is a slot of its own."""


@dataclass(frozen=True)
class Group:
    """Holders that nothing more tells apart.

    Attributes:
        condition: What sets them apart from the others, in words. Empty if they are all.
        sizes: How many have no value in the slot, one, two, and so on.
        empty: The rows, among their `Holders`, of those with none.
    """

    condition: str
    sizes: Ints
    empty: Ints

    @property
    def having(self) -> int:
        return int(self.sizes[1:].sum())

    @property
    def coverage(self) -> float:
        return self.having / int(self.sizes.sum())

    @property
    def is_usual(self) -> bool:
        return self.coverage >= USUAL and self.having >= LEAST_HAVING

    @property
    def expects_one(self) -> bool:
        """Whether one value is usual. Where several are, some holders have none by nature."""
        return self.is_usual and self.sizes[1] >= _MOSTLY_ONE * self.having


@dataclass(frozen=True, eq=False)
class Slot:
    """
    Attributes:
        role: The one that its value plays.
        target_label: The label of its value, where one type leads to several things.
        groups: All its holders. The first has the most with the slot.
        required: What the user has said of it, if anything.
    """

    holders: Holders
    sort: Sort
    role: int
    target_label: str
    groups: list[Group]
    required: bool | None

    @property
    def name(self) -> str:
        return self.holders.slot_name(self.role)

    @property
    def setting(self) -> str:
        """Its name in the config."""
        return f"{self.name}:{self.target_label}" if self.target_label else self.name

    @property
    def kind(self) -> Kind:
        """The kind of suggestion that fills it."""
        kinds = (kind for kind in statement_kinds().values() if kind.is_target(np.array(self.role)))
        return Qualifier if self.sort == "end" else next(kinds)

    @cached_property
    def is_uniform(self) -> bool:
        """Whether it mostly takes one value, and nearly all that have it are alike."""
        main, holders = self.groups[0], self.holders
        # A hierarchy that keeps some of its nodes at the top may keep others there too.
        may_nest = self.sort == "relationship" and not holders.are_all_nodes
        values = holders.values[holders.roles == self.role]
        if may_nest and len(self.groups) > 1 and among(values, holders.members).any():
            return False
        having = np.array([group.having for group in self.groups])
        is_alike = [group.coverage >= main.coverage for group in self.groups]
        return bool(main.expects_one and having[is_alike].sum() >= _NEARLY_ALL * having.sum())

    @property
    def takes_one(self) -> bool:
        return bool(self.groups[0].sizes[1] >= _NEARLY_ALL * self.groups[0].having)

    def fillable(self, rows: Ints) -> Ints:
        """An intermediate node needs its ends before it can get anything else."""
        return rows[self.holders.has_both_ends[rows]] if self.sort == "qualifier" else rows

    def blanks(self, rows: Ints) -> Queries:
        """The question that would fill it, for each of these holders."""
        members, table = self.holders.members[rows], self.holders.table
        roles = np.full(len(members), self.role)
        if table is None:
            triples = np.column_stack([members, predicate_of(roles), members])
            return Queries.at_roles(Statements.build(triples), roles)
        own = table.take(members)
        asked = own.with_qualifier(predicate_of(roles), own.heads) if is_key(self.role) else own
        return Queries.at_roles(asked, roles)

    def keys(self, rows: Ints) -> Hashes:
        """A key for each of these holders' gaps. A candidate that fills one has it too."""
        names, _ = main_labels(self.holders.snapshot.vocabulary)
        return mix(self.blanks(rows).keys(), names.index(self.target_label))

    def takes(self, answers: Ints) -> Mask:
        """Whether each answer has the label that it asks for."""
        names, labels = main_labels(self.holders.snapshot.vocabulary)
        has_label = labels[answers] == names.index(self.target_label)
        return np.asarray(has_label | (self.target_label == NO_LABEL))


def filled_keys(found: Candidates, kind: Kind, vocabulary: Vocabulary) -> Hashes:
    """For each candidate, a row with the `Slot.keys` of the gaps that it could fill."""
    asked, (_, labels) = [found.queries], main_labels(vocabulary)
    if kind.filled_slots(found.statements).shape[1] > 1:  # A fact fills a slot at each end.
        asked.append(found.queries.other_ends())
    keys = ((queries.keys(), labels[queries.answers]) for queries in asked)
    return np.column_stack([mix(key, label) for key, own in keys for label in (0, own)])


def census(snapshot: Snapshot, required: Required) -> list[Slot]:
    """Each slot that is usual among some holders, or required, and each intermediate node's end."""
    slots, reached = list[Slot](), set[str]()
    for holders in tables.of_nodes(snapshot):
        reached.update(holders.names)
        slots += _relationships(holders, required)
    for label in sorted(required.keys() - reached):
        if snapshot.vocabulary.labelled([label]).any():
            raise InputError(
                f"[gaps] cannot name {label}: its nodes are counted under another of their labels. "
                "`kgcomplete gaps` shows which, once the setting is removed."
            )
    for holders in tables.of_statements(snapshot):
        for role in distinct(holders.roles).tolist():
            if is_key(role) or holders.name in snapshot.schema.reified:
                sort: Sort = "qualifier" if is_key(role) else "end"
                slots += _slot(holders, sort, role, holders.counts(holders.roles == role), required)
    return slots


def count_gaps(slots: list[Slot], n_roles: int) -> Ints:
    """By the role that would fill them."""
    counts = np.zeros(n_roles, np.int64)
    for slot in slots:
        counted = (group for group in slot.groups if group.is_usual or slot.sort == "end")
        counts[slot.role] += sum(len(group.empty) for group in counted)
    return counts


def _relationships(holders: Holders, required: Required) -> Iterator[Slot]:
    """An event is nothing that a node can lack, and an intermediate node has gaps of its own."""
    vocabulary, schema = holders.snapshot.vocabulary, holders.snapshot.schema
    names, labels = main_labels(vocabulary)
    passed = vocabulary.is_given.copy()
    passed[vocabulary.numbers_of([*schema.events, *schema.reified])] = True
    for role, at in runs(holders.roles):
        if passed[predicate_of(role)]:
            continue
        owners, reached = distinct_pairs(holders.owners[at], labels[holders.values[at]])
        is_mixed = np.sum(np.bincount(owners) > 1) >= _MIXED * len(distinct(owners))
        is_mixed &= _said(holders, role, NO_LABEL, required) is None
        for label in distinct(reached).tolist() if is_mixed else [None]:
            own = at if label is None else at[labels[holders.values[at]] == label]
            target = NO_LABEL if label is None else names[label]
            yield from _slot(holders, "relationship", role, holders.counts(own), required, target)


def _slot(
    holders: Holders,
    sort: Sort,
    role: int,
    counts: Ints,
    required: Required,
    target_label: str = NO_LABEL,
) -> Iterator[Slot]:
    """The slot, unless there is nothing to say of it."""
    said, has = _said(holders, role, target_label, required), counts > 0
    if said or has.all() or has.sum() < LEAST_HAVING:
        groups = [Group("", np.bincount(counts), np.flatnonzero(~has))]
    else:
        groups = [
            Group(holders.condition(leaf), np.bincount(counts[rows]), rows[~has[rows]])
            for leaf in holders.leaves(has, _telltales(holders, sort, role))
            if len(rows := leaf.rows)
        ]
    groups.sort(key=lambda group: (not group.is_usual, -group.having))
    if said is not None or sort == "end" or groups[0].is_usual:
        yield Slot(holders, sort, role, target_label, groups, said)


def _said(holders: Holders, role: int, target_label: str, required: Required) -> bool | None:
    """The arrow may be left out where only one direction occurs."""
    chosen = ChainMap(*(required[name] for name in holders.names if name in required))
    name = holders.slot_name(role)
    suffix = f":{target_label}" if target_label else ""
    if not chosen or name + suffix in chosen:
        return chosen.get(name + suffix)
    bare, _ = role_parts(name)
    is_other = bare in map(holders.slot_name, distinct(holders.roles).tolist())
    return None if is_other else chosen.get(bare + suffix)


def _telltales(holders: Holders, sort: Sort, role: int) -> Ints:
    """A role, and for a relationship the role of any other that says the same."""
    redundancy, relation = Redundancy.of(holders.snapshot), predicate_of(role)
    if sort != "relationship" or redundancy.share[relation] < REDUNDANT_SHARE:
        return np.array([role])
    is_tail = (position_of(role) == TAIL) != redundancy.is_reversed[relation]
    return np.array([role, role_of(int(redundancy.partner[relation]), TAIL if is_tail else HEAD)])

"""The holders of slots: the nodes of one label, or the statements of one relation."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from kgcomplete.data.arrays import Ints, Mask, among, distinct, distinct_pairs, mix, runs
from kgcomplete.data.roles import HEAD, TAIL, is_key, position_of, predicate_of
from kgcomplete.data.schema import role_name, role_parts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import ABSENT, Vocabulary
from kgcomplete.suggesting.gaps.comparable import LEAST_HAVING, Leaf, Traits

ANY = -1
"""As a trait's value: whatever fills the role."""
NO_LABEL = ""
_MOST_HELD = 1_000_000  # Links and values that splits are chosen on. Bounds time and memory.
_TELLING_LABEL = 20  # Nodes. A rarer label gives too few to compare with.


@dataclass(frozen=True)
class Holders:
    """What each holds is a list of entities, each in a role.

    Attributes:
        name: Their label or relation.
        members: The entity number of each node, or the row of each statement in `table`.
        table: None for nodes.
        owners, roles, values: For all that is held: its holder's row, its role and its entity. A
            node holds the other end of each of its relationships.
    """

    snapshot: Snapshot
    name: str
    members: Ints
    table: Statements | None
    owners: Ints
    roles: Ints
    values: Ints

    @property
    def are_all_nodes(self) -> bool:
        """Then their label says nothing, as in a graph that was loaded from triples."""
        _, labels = main_labels(self.snapshot.vocabulary)
        return self.table is None and len(self.members) == np.count_nonzero(labels)

    @cached_property
    def names(self) -> list[str]:
        """Their own name, and then any other label that all of them have."""
        vocabulary = self.snapshot.vocabulary
        if self.table is not None:
            return [self.name]
        sets = (
            set(vocabulary.label_sets[at]) for at in distinct(vocabulary.label_set_of[self.members])
        )
        return [self.name, *sorted(set.intersection(*sets) - {self.name})]

    def counts(self, held: Mask | Ints) -> Ints:
        """How many different values each has, among those marked."""
        owners, _ = distinct_pairs(self.owners[held], self.values[held])
        return np.bincount(owners, minlength=len(self.members))

    @cached_property
    def has_both_ends(self) -> Mask:
        """For statements."""
        return np.equal(np.bincount(self.owners[~is_key(self.roles)]), 2)

    @property
    def doubles(self) -> int:
        """How many are listed twice: intermediate nodes, once for each end that they lack."""
        if self.table is None:
            return 0
        own = self.table.take(self.members)
        return int(own.mention(self.snapshot.stands_in(own)).sum()) // 2

    @property
    def _stride(self) -> int:
        """Splits are chosen on every so many holders."""
        return 1 + len(self.owners) // _MOST_HELD

    @cached_property
    def _traits(self) -> tuple[Traits, Ints, Ints]:
        """With each one's role and value. A trait is a role with a common value, or with any."""
        held = np.flatnonzero(self.owners % self._stride == 0)
        owners, roles = np.tile(self.owners[held] // self._stride, 2), np.tile(self.roles[held], 2)
        values = np.append(np.full(len(held), ANY), self.values[held])
        _, firsts, traits, times = np.unique(
            mix(roles, values), return_index=True, return_inverse=True, return_counts=True
        )
        # In the order of their first use, so that of two equal traits the more general is chosen.
        common = np.flatnonzero(times >= LEAST_HAVING)
        common = common[np.argsort(firsts[common])]
        columns = np.full(len(times), -1)
        columns[common] = np.arange(len(common))
        at = distinct_pairs(owners[columns[traits] >= 0], columns[traits][columns[traits] >= 0])
        shape = len(self.members[:: self._stride]), len(common)
        matrix = sparse.csr_array((np.ones(len(at[0])), at), shape=shape)
        return Traits(matrix), roles[firsts[common]], values[firsts[common]]

    def leaves(self, has: Mask, own_roles: Ints) -> list[Leaf]:
        """`own_roles` give the slot away, and so may not predict it."""
        traits, roles, _ = self._traits
        # A node from a file exists only through its links, so its only link is never absent.
        is_counted = self._sizes > np.bincount(
            self.owners[among(self.roles, own_roles)], minlength=len(has)
        )
        is_counted |= not has[~is_counted].all()
        sample = slice(None, None, self._stride)
        found = traits.leaves(has[sample], ~among(roles, own_roles), is_counted[sample])
        return found if self._stride == 1 else list(map(self._extended, found))

    def _extended(self, leaf: Leaf) -> Leaf:
        """From a sample to all the holders."""
        (_, roles, values), is_inside = self._traits, np.ones(len(self.members), bool)
        for trait, is_had in leaf.conditions:
            has_value = (self.values == values[trait]) | (values[trait] == ANY)
            has_trait = self.counts((self.roles == roles[trait]) & has_value) > 0
            is_inside &= has_trait == is_had
        return Leaf(np.flatnonzero(is_inside), leaf.conditions)

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.owners, minlength=len(self.members))

    def slot_name(self, role: int) -> str:
        """As the config spells it."""
        vocabulary, predicate = self.snapshot.vocabulary, predicate_of(role)
        name, position = vocabulary.predicates[predicate], position_of(role)
        if vocabulary.is_given[predicate]:
            return vocabulary.predicate_names[predicate]
        if self.table is None:
            return role_name(name, incoming=position == HEAD)
        if is_key(role):
            return name
        reification = self.snapshot.schema.reified.get(name)
        return reification.ends[position] if reification else ("start", "end")[position]

    def condition(self, leaf: Leaf) -> str:
        """What sets a leaf's holders apart, such as "with type: honorary and without film"."""
        _, roles, values = self._traits
        words = []
        for trait, is_had in leaf.conditions:
            value = values[trait]
            named = "" if value == ANY else f": {self.snapshot.vocabulary.names[value]}"
            slot = shown_slot(self.snapshot.vocabulary, self.slot_name(int(roles[trait])))
            words.append(f"{'with' if is_had else 'without'} {slot}{named}")
        return " and ".join(words)


def shown_slot(vocabulary: Vocabulary, slot: str) -> str:
    """A slot's name as a person reads it: by its display name, and with no arrow."""
    name, is_incoming = role_parts(slot)
    if name in vocabulary.predicate_numbers:
        name = vocabulary.predicate_names[vocabulary.predicate_numbers[name]] or name
    return f"an incoming {name}" if is_incoming else name


@lru_cache(1)
def main_labels(vocabulary: Vocabulary) -> tuple[list[str], Ints]:
    """Each entity's most specific label, as a number in the list. 0 is `NO_LABEL`."""
    is_node = ~vocabulary.is_value & (vocabulary.label_set_of != ABSENT)
    sizes = Counter[str]()
    for at, size in Counter(vocabulary.label_set_of[is_node].tolist()).items():
        sizes.update(dict.fromkeys(vocabulary.label_sets[at], size))

    def generality(label: str) -> tuple[bool, int]:
        is_rare = sizes[label] < _TELLING_LABEL
        return is_rare, -sizes[label] if is_rare else sizes[label]

    mains = [min(labels, key=generality, default=NO_LABEL) for labels in vocabulary.label_sets]
    names = sorted({NO_LABEL, *mains})
    numbers = np.array([names.index(label) for label in mains], np.int64)
    return names, np.where(is_node, numbers[vocabulary.label_set_of], 0)


def of_nodes(snapshot: Snapshot) -> Iterator[Holders]:
    facts, (names, labels) = snapshot.facts, main_labels(snapshot.vocabulary)
    nodes, values = np.append(facts.heads, facts.tails), np.append(facts.tails, facts.heads)
    roles = np.append(facts.roles[facts.starts + TAIL], facts.roles[facts.starts + HEAD])
    by_label = dict(runs(labels[nodes]))
    for label, members in runs(labels):
        if names[label] != NO_LABEL:
            held = by_label.get(label, members[:0])
            owners = np.searchsorted(members, nodes[held]).astype(np.int32)
            yield Holders(snapshot, names[label], members, None, owners, roles[held], values[held])


def of_statements(snapshot: Snapshot) -> Iterator[Holders]:
    """Those of relations with qualifiers or intermediate nodes. The latter may lack an end."""
    vocabulary, facts = snapshot.vocabulary, snapshot.facts
    reified = vocabulary.numbers_of(snapshot.schema.reified)
    facts = facts.take(among(facts.relations, np.append(facts.relations[facts.sizes > 2], reified)))
    parts = [facts, snapshot.headless, snapshot.tailless]
    table, lacks = Statements.concat(parts), np.repeat([-1, HEAD, TAIL], list(map(len, parts)))
    for relation, members in runs(table.relations):
        owners, slots = table.slots_of(members)
        is_held = position_of(table.roles[slots]) != lacks[members][owners]
        owners, slots, name = owners[is_held], slots[is_held], vocabulary.predicates[relation]
        yield Holders(
            snapshot, name, members, table, owners, table.roles[slots], table.entities[slots]
        )

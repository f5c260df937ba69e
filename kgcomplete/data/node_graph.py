"""Every node with its own labels, property values and links.

Properties, labels and duplicates are suggested from this. It has what statements leave out: nodes
with no relationships, intermediate nodes as nodes, and values that only one node holds.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np

from kgcomplete.data.arrays import Ints
from kgcomplete.data.contents import END, PackedTexts
from kgcomplete.data.terms import Value, display
from kgcomplete.data.vocabulary import Vocabulary

Sort = Literal["name", "words", "code", "category", "amount"]

LABEL = ":label"
"""What the settings, `gaps` and `ask` call the slot of a node's labels."""
LEAST_NODES = 20
"""Fewer nodes of a label do not show what is usual for it."""
STRING, JSON, PARTIAL = range(3)
"""How a value is stored: as the text that it is, spelled as JSON, or only in part."""


def _no_rows() -> Ints:
    return np.zeros((0, 3), np.int32)


@dataclass(frozen=True, eq=False)
class Values(PackedTexts):
    """Distinct property values, each stored in one of the `forms`."""

    forms: Ints = field(default_factory=lambda: np.zeros(0, np.int8))

    @classmethod
    def of(cls, stored: Iterable[tuple[int, str]]) -> Self:
        forms: list[int] = []

        def texts() -> Iterable[str]:
            for form, text in stored:
                forms.append(PARTIAL if END in text else form)
                yield text

        offsets, utf8 = cls.packed(texts())
        return cls(np.array(forms, np.int8), offsets=offsets, utf8=utf8)

    def __len__(self) -> int:
        return len(self.forms)

    def value(self, number: int) -> Value:
        text = self[number]
        return json.loads(text) if self.forms[number] == JSON else text

    def shown(self, number: int) -> str:
        return display(self.value(number))


@dataclass(frozen=True)
class NodeProperty:
    """A property of one label that may be read.

    Attributes:
        is_key: Whether it identifies the label's nodes.
        is_list: Whether some node holds several values in it.
        refusal: Why it is never suggested; empty if it may be.
    """

    key: str
    sort: Sort
    is_key: bool = False
    is_list: bool = False
    refusal: str = ""

    @property
    def is_category(self) -> bool:
        return self.sort == "category"


@dataclass(frozen=True)
class NodeLabel:
    """
    Attributes:
        withheld: The properties that are counted, but whose values are not kept, with the reason.
        is_statement: Whether its nodes are intermediate nodes.
    """

    properties: list[NodeProperty] = field(default_factory=list)
    withheld: dict[str, str] = field(default_factory=dict)
    is_statement: bool = False


@dataclass(frozen=True)
class Decided:
    """A suggestion about nodes that someone accepted or rejected, in today's terms."""

    kind: str
    node: str
    key: str
    answer: str


@dataclass(frozen=True, eq=False)
class NodeGraph:
    """
    Attributes:
        vocabulary: The nodes. Its predicates are the relationship types.
        links: Rows of start node, type and end node.
        cells: Rows of node, key and value. The value is -1 if it is not kept.
        representatives: For each node, the one that stands for all that `SAME_AS` joins it to.
        unlike: Pairs of nodes that the graph says are not the same.
    """

    vocabulary: Vocabulary = field(
        default_factory=lambda: Vocabulary([], [], np.zeros(0, np.int32), [], [], [])
    )
    labels: dict[str, NodeLabel] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    values: Values = field(default_factory=Values)
    links: Ints = field(default_factory=_no_rows)
    cells: Ints = field(default_factory=_no_rows)
    representatives: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    unlike: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int32))
    decided: list[Decided] = field(default_factory=list)

    def __len__(self) -> int:
        return self.vocabulary.n_entities

    @cached_property
    def label_names(self) -> list[str]:
        return sorted(self.labels)

    @property
    def has_enough(self) -> bool:
        """Whether some label has enough nodes, and says more of them than their keys."""
        return any(
            self.vocabulary.labelled([name]).sum() >= LEAST_NODES
            for name, label in self.labels.items()
            if any(each.sort == "name" or not each.is_key for each in label.properties)
        )

"""Statements that have text, as nodes beside the entities that they join."""

import numpy as np

from kgcomplete.data.arrays import Ints, Mask, offsets_of
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import is_key
from kgcomplete.data.statements import Statements
from kgcomplete.models.evidence.csr import ContextSlots, EdgeIndex, edge_types, roles_of
from kgcomplete.models.evidence.text.index import TextIndex


class StatementGraph:
    """An edge joins each visible statement's document to each of its entities.

    The entity keeps its role. The document's is the same, but beyond all the vocabulary's roles.
    """

    def __init__(self, text: TextIndex, facts: Statements, visible: Mask) -> None:
        self._text, self._beyond = text, text.vocabulary.n_roles
        documents = np.where(visible, text.documents_of(facts), -1)
        slots = np.flatnonzero(documents[facts.owners] >= 0)
        ends = np.column_stack([documents[facts.owners[slots]], facts.entities[slots]])
        roles = np.column_stack([facts.roles[slots] + self._beyond, facts.roles[slots]])
        links = Statements(
            2 * np.arange(len(slots) + 1), roles.ravel(), ends.ravel().astype(np.int32)
        )
        self.graph = EdgeIndex(links, text.size).adjacency(np.ones(len(slots), bool))
        self.types = np.unique(edge_types(*roles.T))
        """Those of the edges from documents."""

    def own_slots(self, queries: Queries) -> ContextSlots:
        """One for each query whose statement has text that may be read: that document.

        A missing relationship has no text, and a hidden one's would give it away. So for an end,
        only an intermediate node's is read, which is there even when that end is not.
        """
        asked = queries.statements.take(queries.rows)
        documents = self._text.documents_of(asked)
        is_read = (documents >= 0) & (is_key(queries.roles) | self._text.is_node(asked))
        roles = queries.roles[is_read]
        return ContextSlots(
            offsets_of(is_read), documents[is_read], edge_types(roles + self._beyond, roles)
        )

    def subjects(self, queries: Queries, slots: ContextSlots) -> tuple[Ints, Ints]:
        """The same for every query. Any other gets its first entity, with a type to its texts."""
        (documents, types), own = slots.firsts, self.own_slots(queries)
        types, is_own = (
            edge_types(roles := roles_of(types)[0], roles + self._beyond),
            np.diff(own.offsets) > 0,
        )
        documents[is_own], types[is_own] = own.entities, own.types
        return documents, types

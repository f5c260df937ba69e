"""Fills in a blank relation or key, from the roles and links of the entities around it."""

import numpy as np
from scipy import sparse
from torch import Tensor

from kgcomplete.data.arrays import Ints, Mask, distinct, spread
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import KEY, TAIL, position_of, predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.learn.open_slots import role_counts, role_tokens
from kgcomplete.learn.rates import Bags, RateNet, TrainingFold, tally, tokens
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter, folds_of
from kgcomplete.models.evidence.csr import EdgeIndex

_FOLDS = 20  # Many, so that the graph is nearly whole while one is hidden.
_EXAMPLES = 300_000  # Accuracy against time.


class Tokeniser:
    """Describes a query as a bag of tokens: what the visible facts say about its entities."""

    def __init__(self, vocabulary: Vocabulary, index: EdgeIndex, visible: Mask) -> None:
        self.vocabulary = vocabulary
        self.roles = role_counts(vocabulary, index.facts.take(visible))
        graph = index.adjacency(visible)
        sources = np.repeat(np.arange(vocabulary.n_entities), np.diff(graph.edges[graph.groups]))
        pairs = sources * vocabulary.n_entities + graph.targets
        order = np.argsort(pairs, kind="stable")
        self._pairs, self._types = pairs[order], np.repeat(graph.types, np.diff(graph.edges))[order]

    def _links(self, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
        """The types of the edges between pairs of entities, each with its pair's number."""
        pairs = sources.astype(np.int64) * self.vocabulary.n_entities + targets
        first = np.searchsorted(self._pairs, pairs)
        owners, at = spread(first, np.searchsorted(self._pairs, pairs, "right") - first)
        return owners, self._types[at]

    def bags(self, queries: Queries) -> Bags:
        """The blank's own entity is the tail for a relation, and the value for a key."""
        statements, items = queries.statements, np.arange(len(queries))
        own, heads = statements.entities[queries.slots], statements.heads[queries.rows]
        asks_key = statements.is_qualifier[queries.slots]
        keys = np.flatnonzero(asks_key)
        qualified = queries.rows[keys]
        relations, tails = statements.relations[qualified], statements.tails[qualified]
        owners, slots = queries.context
        owners, slots = (part[statements.is_qualifier[slots]] for part in (owners, slots))
        bag = [
            tokens("size", items, asks_key, np.minimum(statements.sizes[queries.rows], 8)),
            tokens("own", items, asks_key, own),
            tokens("head", items, heads, weights=0.3),
            tokens("loop", items, own == heads),
            tokens("relation", keys, relations, weights=2.0),
            tokens("tail", keys, tails, weights=0.5),
            tokens("relation's value", keys, relations, own[keys]),
            tokens("key", owners, asks_key[owners], statements.roles[slots], weights=2.0),
            role_tokens("head's role", self.roles[heads]),
        ]
        played = self.roles[own].tocoo()
        shares = played.data / self.roles.sum(axis=1)[own][played.row]
        weights = 0.5 + 2 * np.sqrt(shares)
        bag.append(tokens("role", played.row, asks_key[played.row], played.col, weights=weights))
        for name, rows, others in (
            ("head's link", items, heads),
            ("tail's link", keys, tails),
            ("value's link", owners, statements.entities[slots]),
        ):
            pair, types = self._links(others, own[rows])
            bag.append(tokens(name, rows[pair], asks_key[rows[pair]], types, weights=2.0))
        # What the entity has done before in this very place: as a tail, or as a value.
        same = position_of(played.col) == np.where(asks_key[played.row], KEY, TAIL)
        shape = len(items), self.vocabulary.n_predicates
        cells = played.row[same], predicate_of(played.col[same])
        return Bags(bag, sparse.csr_array((played.data[same], cells), shape=shape))


def fit(snapshot: Snapshot, splitter: Splitter, runtime: Runtime) -> RateNet:
    vocabulary, facts = snapshot.vocabulary, snapshot.facts
    index = EdgeIndex(facts, vocabulary.n_entities)
    folds = folds_of(splitter.draw_facts(snapshot, "predicates", by_content=True), _FOLDS)
    rng = runtime.rng("predicates")

    def training_fold(fold: int) -> TrainingFold:
        hidden = facts.take(folds == fold)
        # Qualified statements are also shown with some qualifiers gone, as partial facts are.
        partial = hidden.take(hidden.sizes > 2)
        partial = partial.without_qualifiers(rng.random(len(partial.roles)) < 0.5)
        queries = Queries.every(Statements.concat([hidden, partial]), "predicate")
        queries = queries[rng.permutation(len(queries))[: _EXAMPLES // _FOLDS]]
        items = np.arange(len(queries))
        bags = Tokeniser(vocabulary, index, folds != fold).bags(queries)
        return TrainingFold(bags, items, tally(items, queries.answers, bags.counts.shape))

    training = [training_fold(fold) for fold in range(_FOLDS)]
    whole = [token for each in training for token in each.bags.tokens]
    task, outcomes = "Learning relations and keys", distinct(predicate_of(facts.roles))
    return RateNet.fit(
        task, whole, outcomes, training, runtime, width=128, min_count=4, epochs=4, exclusive=True
    )


def score(net: RateNet, tokeniser: Tokeniser, queries: Queries) -> Tensor:
    logs = net.read(tokeniser.bags(queries)).rows(slice(None))
    scores = logs.new_full((len(queries), tokeniser.vocabulary.n_predicates), -100.0)
    return scores.index_copy_(1, net.runtime.tensor(net.outcomes.astype(np.int64)), logs)

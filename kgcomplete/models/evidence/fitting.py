"""Training the default model's components, each on facts that those before it never saw."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kgcomplete.config.models import vector_width
from kgcomplete.data.arrays import Floats, Ints, Mask, among, coin, distinct
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.loop import Stopping
from kgcomplete.learn.open_slots import fit_roles
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.rates import RateNet
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.models.evidence.csr import EdgeIndex
from kgcomplete.models.evidence.gather import QUERIES_AT_ONCE, Gatherer
from kgcomplete.models.evidence.ranker import Examples, Ranker, conditions_of
from kgcomplete.models.evidence.retriever import Recipe, Retriever
from kgcomplete.models.evidence.rules import Rules
from kgcomplete.models.evidence.text.index import TextIndex
from kgcomplete.models.evidence.text.vectors import VectorNet
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView
from kgcomplete.models.evidence.walks import affordable
from kgcomplete.progress import chunks

_GATHERING = "Gathering evidence"
_RUN = 4096  # Queries sorted by role at a time. A budget can end the work after any run.
_RANKER_QUERIES, _RETRIEVER_QUERIES = 70_000, 1_700_000  # Accuracy against time.
_MOST_HELD = 0.25  # The share of facts that the retriever can spare for the ranker.
_NEW = 0.2  # The share of those that are held back with all their node's other facts.
_PARTIAL = 0.25
"""The share of qualified facts that the ranker also sees with qualifiers missing."""
_RANKER_FOLDS = _RULE_FOLDS = 10  # Each costs a new view of the graph.
_LEAST_FOLD = 0.01
"""Hiding this share of the graph at once does no harm, so a large graph needs fewer folds."""
_QUERIES_A_SECOND = 500
"""Of the whole fit's time, under a budget."""
_WORTH_CHECKING = 30  # Seconds. With fewer left, early stopping costs more than it saves.


@dataclass
class Components:
    """All that the model has learned."""

    retriever: Retriever
    rules: Rules
    open_roles: RateNet
    ranker: Ranker
    n_entities: int
    has_valid: bool
    splitter: Splitter
    predicates: RateNet | None = None
    vectors: VectorNet | None = None


def fit_components(
    snapshot: Snapshot, valid: Statements, splitter: Splitter, runtime: Runtime
) -> tuple[Components, Mask, TextIndex]:
    """The ranker learns on `valid` and on facts held back. Also returns which those were."""
    vocabulary, given, budget = snapshot.vocabulary, snapshot.facts, runtime.budget
    facts = Statements.concat([given, valid])
    whole = snapshot.with_facts(facts) if len(valid) else snapshot
    is_valid = np.arange(len(facts)) >= len(given)
    draw = splitter.draw_facts(whole, f"ranker {runtime.seed}", by_content=True)
    slots = given.sizes[~snapshot.is_given].sum()
    wanted = budget.affordable(_RANKER_QUERIES, _QUERIES_A_SECOND, least=2000)
    share = np.clip((wanted - len(valid.roles)) / slots, 1e-9, _MOST_HELD)
    text = TextIndex(whole)
    if text.has_words or whole.contents.vectors:
        draw = np.where(is_valid, draw, _with_new_nodes(whole, draw, share, runtime))
    held = is_valid | (draw < min(share, draw[~is_valid & ~whole.is_given].max()))
    rule_folds = np.where(held | whole.is_given, -1, (draw - share) / (1 - share) * _RULE_FOLDS)
    n_folds = min(math.ceil(held.mean() / _LEAST_FOLD), _RANKER_FOLDS, math.ceil(wanted / 5000))
    folds = np.where(held, np.where(is_valid, draw, draw / share) * n_folds, -1).astype(np.int8)
    rule_folds = rule_folds.astype(np.int8)
    del draw

    with budget.share(0.4):
        retriever = _fit_retriever(whole, held, runtime)
    with budget.share(0.12):
        open_roles = fit_roles(snapshot.with_facts(facts.take(~held)), splitter, runtime)
    index = EdgeIndex(facts, vocabulary.n_entities)
    with budget.share(0.2):
        rules = Rules.count(index, rule_folds, runtime)
    if whole.contents.vectors:
        with budget.share(0.15):
            text.net = VectorNet.untrained(whole, runtime).fit(whole, ~held)
    view_of = partial(GraphView, whole, index, retriever, rules, open_roles, text=text)
    traits = _traits_of(view_of(np.ones(len(facts), bool)))
    with budget.share(0.7):
        examples = _examples(whole, folds, is_valid, wanted, view_of, text, traits, runtime)
    del index, view_of
    ranker = Ranker(traits, vocabulary.n_roles, runtime)
    learned = retriever, rules, open_roles, ranker.fit(examples, runtime)
    components = Components(*learned, vocabulary.n_entities, len(valid) > 0, splitter)
    return replace(components, vectors=text.net), held[: len(given)], text


def _with_new_nodes(snapshot: Snapshot, draw: Floats, share: float, runtime: Runtime) -> Floats:
    """Draws in which some of the share that is held back goes to all the facts of a few nodes.

    From those, the ranker learns about nodes that have text and no links yet. A node's facts get
    one draw, and so one fold. A node with more facts than a fold has room for is not drawn.
    """
    facts, vocabulary, is_given = snapshot.facts, snapshot.vocabulary, snapshot.is_given
    degrees = np.bincount(facts.entities[~is_given[facts.owners]], minlength=vocabulary.n_entities)
    own = coin(vocabulary.entity_hashes, f"new nodes {runtime.seed}") * 2 / _NEW
    own[degrees > share * len(facts) * _NEW / _RANKER_FOLDS] = np.inf
    own[vocabulary.is_value] = np.inf
    of_ends = np.minimum(own[facts.heads], own[facts.tails])
    # The other facts' draws are spread over what is left of the share, and the rest beyond it.
    kept = (1 - _NEW) * share
    others = np.interp(draw, [0, kept, 1], [0, share, 1])
    return np.where(is_given, 1, np.where(of_ends < share, of_ends, others))


def _traits_of(view: GraphView) -> frozenset[Trait]:
    text = view.text
    found = {
        Trait.QUALIFIERS: view.retriever.knows_qualifiers,
        Trait.TIMES: view.snapshot.is_timed,
        Trait.MATCHES: len(text.texts) and len(view.matches),
        Trait.WORDS: text.has_words,
        Trait.STATEMENT_TEXTS: text.has_statements and text.has_words,
        Trait.STATEMENT_MATCHES: text.has_statements and len(view.statement_matches),
        Trait.VECTORS: text.net is not None,
    }
    return frozenset(trait for trait, is_there in found.items() if is_there)


def recipe_for(queries: int) -> Recipe:
    """Small graphs get small batches and many epochs; large ones get few."""
    epochs = int(np.clip(_RETRIEVER_QUERIES // max(queries, 1), 2, 14))
    return Recipe(batch=int(np.clip(queries // 50, 128, 1024)), epochs=epochs)


def _fit_retriever(snapshot: Snapshot, held: Mask, runtime: Runtime) -> Retriever:
    """Train until the facts held back stop gaining, then for half as long at a falling rate."""
    facts, size, roles = snapshot.facts, snapshot.vocabulary.n_entities, snapshot.vocabulary.n_roles
    queries = Queries(facts, np.flatnonzero(~held[facts.owners]).astype(np.int32))
    checks = Queries.every(facts.take(held))
    checks = checks[runtime.rng("checks").permutation(len(checks))[:3000]]
    recipe = replace(recipe_for(len(queries)), width=vector_width(size))
    retriever = Retriever.untrained(facts, size, roles, recipe, runtime)

    stopping = None
    if len(checks) and recipe.epochs > 2 and runtime.budget.left > _WORTH_CHECKING:
        known = KnownAnswers(facts)
        checks = checks[known.affordable(checks)]
        ranks = partial(filtered_ranks, retriever.score, checks, known, size)
        stopping = Stopping(lambda: float(np.mean(1 / ranks())), patience=2, gain=0.005)
    with runtime.budget.share(0.6):
        epochs = retriever.learn("Training the retriever", queries, recipe, stopping)
    settling = replace(recipe, epochs=max(epochs // 2, 1), decays=True)
    retriever.learn("Settling the retriever", queries, settling)
    retriever.entities.rest()
    return retriever


def _examples(
    snapshot: Snapshot,
    folds: Ints,
    is_valid: Mask,
    wanted: int,
    view_of: Callable[[Mask], GraphView],
    text: TextIndex,
    traits: frozenset[Trait],
    runtime: Runtime,
) -> Examples:
    """Ask for each fold's facts with only that fold hidden, so the graph is nearly whole."""
    rng = runtime.rng("ranker's queries")
    facts, identity, rows = snapshot.facts, snapshot.identity, np.flatnonzero(folds >= 0)
    # Where qualifiers identify a fact, new facts are sought with just those.
    keyed = identity.covers(facts)
    again = rows[(facts.sizes[rows] > 2) & (keyed[rows] | (rng.random(len(rows)) < _PARTIAL))]
    # A new fact is sought without the texts that an intermediate node has.
    described = rows[text.is_node(facts.take(rows))] if text.has_statements else rows[:0]
    asked = facts.take(sources := np.concatenate([rows, np.union1d(again, described)]))
    if len(described):
        is_unread = (np.arange(len(asked)) >= len(rows)) & among(sources, described)
        asked = replace(asked, places=asked.all_places * ~is_unread)
    dropped = keyed[sources][asked.owners] | (rng.random(len(asked.roles)) < 0.5)
    asked = asked.without_qualifiers((asked.owners >= len(rows)) & dropped & ~identity.marks(asked))
    queries = affordable(Queries(asked, rng.permutation(len(asked.roles))), wanted)
    fold_of, examples, done = folds[sources[queries.rows]], Examples(), 0
    for fold in distinct(fold_of):
        bare = identity.of(facts.take(keyed & (folds != fold)))
        known = KnownAnswers(facts.take(folds != fold), also=bare)
        gatherer = Gatherer(view_of(folds != fold), traits)
        hidden = queries[fold_of == fold]
        hidden = hidden[known.affordable(hidden)]
        for run in chunks(len(hidden), _RUN):
            ordered = hidden[run][hidden[run].by_role()]
            for part in chunks(len(ordered), QUERIES_AT_ONCE):
                some = ordered[part]
                conditions = conditions_of(some, is_valid[sources[some.rows]])
                examples.add(gatherer.shortlist(some, known), some.answers, conditions, runtime)
                runtime.progress(_GATHERING, done, len(queries))
                done += len(some)
            if not runtime.budget.left:
                runtime.progress(_GATHERING, done, done)
                return examples
        del gatherer, known
    runtime.progress(_GATHERING, done, done)
    return examples

"""Our side of each comparison with a peer. Each returns the same figures as the peer's script."""

import time

import numpy as np
import torch
from triples import Triples

from kgcomplete.config.settings import Settings
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.example import supply_chain
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.roles import count_roles
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.terms import LOADED_LABEL, node_term, plain
from kgcomplete.learn.budget import TimeBudget
from kgcomplete.learn.open_slots import role_counts
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.base import TrainingSetup
from kgcomplete.models.evidence.model import Evidence
from kgcomplete.models.evidence.retrieval import Retrieval
from kgcomplete.models.evidence.retriever import Recipe, Retriever
from kgcomplete.suggesting import backtest, compose

BUDGETS = (3, 5, 8, 12, 18, 27, 40, 60)


def fastest(work, times=3):
    def once():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(times))


def snapshot_of(data: Triples) -> Snapshot:
    """Names are padded numbers, so that our numbering is the data's."""
    builder = SnapshotBuilder()
    for number in range(len(data.entities)):
        builder.entity(node_term(LOADED_LABEL, {"id": f"{number:08}"}), None, (LOADED_LABEL,))
    builder.predicates = {f"{number:08}": number for number in range(len(data.relations))}
    return Snapshot(builder.tables()[0], Statements.build(data.train).in_order())


def race(data, targets):
    """For each MRR on valid, the least time budget that reaches it. Only train is learned from."""
    Evidence.fit(supply_chain(300), TrainingSetup(), Runtime())  # Loads the compiled kernels.
    snapshot, reached = snapshot_of(data), {}
    for budget in BUDGETS:
        started = time.perf_counter()
        model = Evidence.fit(
            snapshot.with_facts(snapshot.facts), TrainingSetup(), Runtime(budget=TimeBudget(budget))
        )
        seconds = time.perf_counter() - started

        def score(triples, column, model=model):
            facts = Statements.build(triples)
            return model.score(Queries(facts, facts.starts + column // 2))

        valid = data.mrr(score, data.checked)
        if passed := [name for name in targets.keys() - reached.keys() if valid >= targets[name]]:
            result = {"seconds": seconds, "valid": valid, "test": data.mrr(score, data.test)}
            reached |= dict.fromkeys(passed, result | {"budget": budget})
        if len(reached) == len(targets):
            break
    return reached


def _retriever(data, width):
    facts = Statements.build(data.train)
    sizes = len(data.entities), count_roles(len(data.relations))
    return Retriever.untrained(facts, *sizes, Recipe(width=width), Runtime()), facts


def rank(data, width):
    retriever, _ = _retriever(data, width)

    def work():
        known = KnownAnswers(Statements.build(np.concatenate([data.train, data.valid, data.test])))
        queries = Queries.every(Statements.build(data.test))
        filtered_ranks(retriever.score, queries, known, len(data.entities))

    return {"seconds": fastest(work, 2)}


def discover(data):
    """Timed from the trained model on, with reasons."""
    settings, snapshot = Settings(min_confidence=0), snapshot_of(data)
    started = time.perf_counter()
    trained = backtest.train(snapshot, settings, Runtime())
    ready = time.perf_counter()
    found = compose.suggest(trained, settings, "").suggestions
    seconds = time.perf_counter() - ready
    missing = {tuple(triple) for part in (data.valid, data.test) for triple in part.tolist()}
    triples = [(int(plain(s.head)), int(s.relation), int(plain(s.tail))) for s in found]
    return {"seconds": seconds, "training": ready - started, "right": len(missing & set(triples))}


def products(data):
    """Seconds for training steps and for retrieval, each beside its matrix products alone."""
    recipe, seen = Recipe(epochs=1), []
    retriever, facts = _retriever(data, recipe.width)
    queries = Queries.every(facts)
    some = queries[np.random.default_rng(0).permutation(len(queries))[: 100 * recipe.batch]]
    steps = fastest(lambda: retriever.learn("steps", some, recipe))

    class Noting(Runtime):
        def product(self, left, right):
            seen.append((left, right))
            return left @ right

    retriever.entities.runtime = Noting()
    retriever.learn("steps", some[: 5 * recipe.batch], recipe)
    retriever.entities.runtime = Runtime()
    bare_steps = fastest(lambda: [(left @ right).shape for left, right in seen * 20])

    asked, table = some[:512], retriever.entities.weights
    played = role_counts(snapshot_of(data).vocabulary, facts)
    retrieval = Retrieval(table, Runtime(), played, np.zeros(len(table)))
    vectors, barred = retriever.vectors(asked), KnownAnswers(facts).of(asked)
    top = fastest(lambda: retrieval.best(vectors, asked.roles, barred, 80), 30)
    out = torch.empty(len(asked), len(table))
    bare_top = fastest(lambda: torch.mm(vectors, table.T, out=out), 30)
    return {"step": (steps / 100, bare_steps / 100), "top": (top, bare_top)}

"""What node properties add for airports with few or no routes. Usage: OPENFLIGHTS_DIR

A tenth of the airports lose all their routes, and another tenth keep only those to one airport.
"""

import random
import sys

import numpy as np
from property_graphs import each_row, nodes, openflights, server

from kgcomplete import Label, Settings
from kgcomplete.data.model_input import ModelInput
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.statements import Statements
from kgcomplete.data.terms import node_term
from kgcomplete.graph.database import Database
from kgcomplete.learn.ranking import filtered_ranks, metrics
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.base import TrainingSetup
from kgcomplete.models.evidence.model import Evidence
from kgcomplete.pipeline import steps

airports, _, routes = openflights(sys.argv[1])
routes = routes[["source", "target"]].drop_duplicates()
served = random.Random(0).sample(sorted(set(routes.source)), routes.source.nunique() // 5)
groups = {"no routes": served[::2], "one neighbour": served[1::2]}
cut = routes.source.isin(served) | routes.target.isin(served)
last = routes[routes.source.isin(served[1::2]) & ~routes.target.isin(served)].sample(
    frac=1, random_state=0
)
last = {frozenset(pair) for pair in last.drop_duplicates("source").itertuples(index=False)}
cut &= ~np.array([frozenset(pair) in last for pair in routes.itertuples(index=False)])

with server() as (driver, _):
    nodes(driver, "Airport", "id", airports[airports.id.isin({*routes.source, *routes.target})])
    ends = "MATCH (a:Airport {id: row.source}), (b:Airport {id: row.target})"
    each_row(driver, routes[~cut], f"{ends} CREATE (a)-[:ROUTE]->(b)")
    snapshots = {
        name: ModelInput.of(
            steps.read(Database(driver), Settings(labels={"Airport": label}))[0]
        ).binned
        for name, label in (("without", Label(properties=[])), ("with", Label()))
    }

for name, snapshot in snapshots.items():
    model, vocab = Evidence.fit(snapshot, TrainingSetup(), Runtime()), snapshot.vocabulary
    number = {id: vocab.entity_numbers.get(node_term("Airport", {"id": id})) for id in airports.id}
    for group, members in groups.items():
        pairs = routes[cut & routes.source.isin(members)].itertuples(index=False)
        hidden = Statements.build(
            [(number[a], vocab.predicates.index("ROUTE"), number[b]) for a, b in pairs]
        )
        known = KnownAnswers(Statements.concat([snapshot.facts, hidden]))
        ranks = filtered_ranks(
            model.score, Queries(hidden, hidden.starts + 1), known, vocab.n_entities
        )
        found = metrics(ranks)
        print(
            f"{name} properties, {group}: {found['mrr']:.3f} MRR, {found['hits_at_10']:.3f} in 10",
            flush=True,
        )

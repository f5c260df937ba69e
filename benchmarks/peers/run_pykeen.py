"""PyKEEN's side. Runs in the peers' environment: `python run_pykeen.py JOB DIR SETTINGS_JSON`."""

import copy
import json
import sys
import time

import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import ComplEx
from pykeen.predict import predict_all
from pykeen.training import LCWATrainingLoop
from pykeen.training.callbacks import TrainingCallback
from pykeen.triples import CoreTriplesFactory
from triples import Race, Triples


class TimeIsUp(Exception):
    pass


def build(data, settings):
    factory = CoreTriplesFactory.create(
        torch.tensor(data.train), len(data.entities), len(data.relations), True
    )
    model = ComplEx(
        triples_factory=factory,
        embedding_dim=settings["width"] // 2,
        loss="crossentropy",
        regularizer=None,
        entity_initializer=lambda x: x.normal_(0, settings["start"]),
        relation_initializer=lambda x: x.normal_(0, settings["start"]),
        random_seed=0,
    )
    for table in (*model.entity_representations, *model.relation_representations):
        table.dropout = torch.nn.Dropout(settings["dropout"]) if settings["dropout"] else None
    return factory, model


def scorer(model):
    def score(triples, column):
        return model.predict(torch.tensor(triples), "head" if column == 0 else "tail")

    return score


def trained(data, settings, seconds):
    """Looks at the model twelve times."""
    race = Race(data, seconds)
    factory, model = build(data, settings)

    def keep():
        race.model = copy.deepcopy(model)
        return scorer(race.model)

    class Looker(TrainingCallback):
        def post_batch(self, *_, **__):
            if race.elapsed >= (len(race.curve) + 0.9) * seconds / 12:
                race.look(scorer(model), keep)
                model.train()
            if race.elapsed >= seconds or len(race.curve) == 12:
                raise TimeIsUp

    optimiser = getattr(torch.optim, settings["optimiser"])(
        model.parameters(), lr=settings["rate"], weight_decay=settings["decay"]
    )
    loop = LCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer=optimiser,
        automatic_memory_optimization=False,
    )
    try:
        loop.train(factory, 10**6, settings["batch"], callbacks=Looker(), use_tqdm=False)
    except TimeIsUp:
        return race
    raise AssertionError("Training ended before the time was up.")


def race(data, settings):
    return trained(data, settings, settings["seconds"]).result(settings["with_test"])


def rank(data, settings):
    """Its own evaluator, at the better of two batch sizes. Training does not change the cost."""
    _, model = build(data, settings)
    known, seconds = [torch.tensor(part) for part in (data.train, data.valid, data.test)], []
    for batch in (256, 1024):
        started = time.perf_counter()
        RankBasedEvaluator().evaluate(
            model, known[2], batch, additional_filter_triples=known[:2], use_tqdm=False
        )
        seconds.append(time.perf_counter() - started)
    return {"seconds": min(seconds)}


def discover(data, settings):
    """The best triples that train lacks. `predict_all` cannot leave out known ones by itself."""
    model = trained(data, settings, settings["seconds"]).model
    started = time.perf_counter()
    found = predict_all(model=model, k=len(data.train) + 1000, batch_size=1024)
    known = set(map(tuple, data.train.tolist()))
    best = found.result[found.scores.argsort(descending=True)].tolist()
    new = [triple for triple in map(tuple, best) if triple not in known][:1000]
    seconds = time.perf_counter() - started
    missing = {tuple(triple) for part in (data.valid, data.test) for triple in part.tolist()}
    return {"seconds": seconds, "right": sum(triple in missing for triple in new)}


if __name__ == "__main__":
    job, folder, settings = sys.argv[1:]
    jobs = {"race": race, "rank": rank, "discover": discover}
    print(json.dumps(jobs[job](Triples(folder), json.loads(settings))))

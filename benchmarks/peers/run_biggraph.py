"""PyTorch-BigGraph's side: `python run_biggraph.py race DIR SETTINGS_JSON`."""

import contextlib
import copy
import json
import multiprocessing
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from torchbiggraph.config import ConfigSchema
from torchbiggraph.converters.import_from_tsv import convert_input_data
from torchbiggraph.model import make_model
from torchbiggraph.train import train_and_report_stats
from torchbiggraph.types import Side
from triples import Race, Triples


def imported(data, settings, folder):
    """Returns its config, and its own numbers for our entities and relations."""
    splits = {"train": data.train, "valid": data.valid, "test": data.test}
    for name, triples in splits.items():
        np.savetxt(folder / f"{name}.tsv", triples, "%d", "\t")
    config = ConfigSchema.from_dict({
        "entity_path": str(folder),
        "edge_paths": [str(folder / "train")],
        "checkpoint_path": str(folder / "model"),
        "entities": {"all": {"num_partitions": 1}},
        "relations": [{"name": "all", "lhs": "all", "rhs": "all", "operator": "complex_diagonal"}],
        "dynamic_relations": True,
        "global_emb": False,
        "comparator": "dot",
        "loss_fn": "softmax",
        "eval_fraction": 0,
        "num_epochs": 10**6,
        "workers": torch.get_num_threads(),
        **settings["config"],
    })  # fmt: skip
    convert_input_data(
        *(config.entities, config.relations, config.entity_path),
        [str(folder / name) for name in splits],
        [folder / f"{name}.tsv" for name in splits],
        *(0, 2, 1),
        dynamic_relations=True,
    )
    names = (folder / name for name in ("entity_names_all_0.json", "dynamic_rel_names.json"))
    return config, *(np.argsort(np.array(json.loads(path.read_text()), int)) for path in names)


def race(data, settings):
    with tempfile.TemporaryDirectory() as folder:
        config, entities, relations = imported(data, settings, Path(folder))
        race, model = Race(data, settings["seconds"]), make_model(config)

        def keep():
            table = model.get_embeddings("all", Side.LHS).detach()[entities]
            operators = copy.deepcopy({0: model.rhs_operators[0], 2: model.lhs_operators[0]})

            def score(triples, column):
                kinds = torch.tensor(relations[triples[:, 1]])
                return operators[column](table[triples[:, 2 - column]], kinds) @ table.T

            return score

        looked = 0
        for _ in train_and_report_stats(config, model):
            # Once an epoch, and at most about thirty times.
            if race.elapsed >= looked + race.seconds / 30:
                looked = race.elapsed
                race.look(keep(), keep)
            if race.elapsed >= race.seconds:
                break
        for worker in multiprocessing.active_children():
            worker.kill()
        return race.result(settings["with_test"])


if __name__ == "__main__":
    _, folder, settings = sys.argv[1:]
    with contextlib.redirect_stdout(sys.stderr):
        result = race(Triples(folder), json.loads(settings))
    print(json.dumps(result))

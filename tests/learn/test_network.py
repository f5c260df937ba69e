import io
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from kgcomplete.data import archive
from kgcomplete.learn.network import Linear, Network, parameter
from kgcomplete.learn.runtime import Runtime


class Small(Network):
    def __init__(self, seed, inputs=3):
        super().__init__()
        runtime = Runtime(seed)
        self.hidden = Linear(runtime, "hidden", inputs, 5)
        self.out = parameter(runtime, "out", 0.5, 5)
        self.mean = nn.Buffer(torch.full((inputs,), float(seed)))

    def forward(self, rows):
        return self.hidden(rows - self.mean).relu() @ self.out


def test_starting_weights_follow_the_seed_and_leave_the_global_generator_alone():
    trees = []
    for global_seed, seed in ((1, 0), (2, 0), (1, 7)):
        before = torch.manual_seed(global_seed).get_state()
        trees.append(archive.digest(Small(seed).to_tree()))
        assert torch.equal(torch.get_rng_state(), before)
    assert trees[0] == trees[1] != trees[2]


def test_a_stored_network_comes_back_frozen_with_its_buffers():
    first, file, rows = Small(1), io.BytesIO(), torch.arange(12.0).view(4, 3)
    archive.dump(file, "model", first.to_tree())
    file.seek(0)
    second = Small(2).load_tree(archive.load(file, "model"))
    np.testing.assert_array_equal(second(rows).numpy(), first(rows).detach().numpy())


def test_weights_of_another_shape_are_refused():
    with pytest.raises(RuntimeError, match="size mismatch"):
        Small(0, inputs=4).load_tree(Small(0).to_tree())


def test_building_training_and_restoring_do_not_import_the_compiler():
    program = """
import sys, torch
from kgcomplete.learn.loop import Plan, train_dense
from kgcomplete.learn.network import Linear, Network
from kgcomplete.learn.runtime import Runtime
net, runtime = Network(), Runtime()
net.layer = Linear(runtime, "layer", 2, 1)
loss = lambda rows: net.layer(torch.ones(2)).square().sum()
train_dense("task", list(net.parameters()), loss, Plan(4, 2, 1), runtime, rate=0.1)
net.load_tree(net.to_tree())
sys.exit("torch._dynamo" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0

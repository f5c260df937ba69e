"""Training the Neural Tensor Network, one relation a batch."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Ints, distinct_pairs, find
from kgcomplete.data.roles import TAIL, role_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.loop import Plan, train
from kgcomplete.learn.network import Weights, dropout
from kgcomplete.learn.optimisers import Adam, EmbeddingTable
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.ntn.tensor import Slices
from kgcomplete.models.ntn.words import Spelling

_TRIPLES = 1_500_000
"""How many triples a model learns from, over all its epochs."""
_CORRUPTIONS = 10
_PAPER_PENALTY = 1e-4


@dataclass(frozen=True)
class Recipe:
    epochs: int = 8
    batch: int = 512
    negatives: int = 64
    slot_share: float = 0.5
    """The share of negatives drawn evenly from the entities seen in that slot."""
    corrected: bool = True
    """Whether scores allow for how negatives are drawn."""
    rate: float = 0.2
    slice_rate: float = 4e-3
    dropout: float = 0.1
    penalty: float = 0.2
    paper: bool = False

    def to_classify(self, slot_share: float, pretrained: bool) -> "Recipe":
        """Telling true from false needs far smoother weights than putting the answer first does.

        Slices then overfit unless they move slowly. Harder negatives give them more to learn, and
        pretrained words are smooth from the start.
        """
        rate, penalty = 5e-5 + 3e-4 * slot_share, 0.8 - 0.4 * slot_share
        if pretrained:
            rate, penalty = 1e-3, 0.2
        return replace(
            self, slot_share=slot_share, corrected=False, slice_rate=rate, penalty=penalty
        )


def recipe_for(snapshot: Snapshot, settings: Settings) -> Recipe:
    """Small graphs get small batches and many epochs; large ones get few."""
    size, triples = len(snapshot.facts), _TRIPLES // (3 if settings.word_vectors else 1)
    epochs = settings.epochs or int(np.clip(triples // size, 2, 20))
    batch = int(np.clip(size // 50, 64, 512))
    if settings.recipe == "paper":
        return Recipe(epochs, batch, dropout=0, penalty=0.01, paper=True)
    share = Recipe.slot_share if settings.slot_share is None else settings.slot_share
    recipe = Recipe(epochs, batch, slot_share=share)
    # Long, fast training would wash pretrained words out.
    return replace(recipe, rate=0.1, dropout=0.3) if settings.word_vectors else recipe


@dataclass(frozen=True)
class Parts:
    """`networks` has the fields of `Slices`, with a row for each of the sorted `relations`."""

    words: EmbeddingTable
    relations: Ints
    networks: Weights

    @classmethod
    def untrained(cls, words: Tensor, relations: Ints, slices: int, runtime: Runtime) -> "Parts":
        """Slices start near the identity, so that similar entities link. Random ones overfit."""
        shape, width = (len(relations), slices), words.shape[1]
        w = runtime.normal("slices", 0.002, *shape, width, width)
        w.diagonal(dim1=2, dim2=3).add_(0.2)
        v, b = w.new_zeros(len(relations), 2, slices, width), w.new_zeros(shape)
        return cls(EmbeddingTable(words), relations, Weights(w=w, v=v, b=b, u=b + 12 / slices))

    def slices(self, row: int) -> Slices:
        return Slices(*(self.networks[name][row] for name in Slices._fields))


def learn(
    task: str, parts: Parts, spelling: Spelling, facts: Statements, recipe: Recipe, runtime: Runtime
) -> None:
    rng, generator, tensor = runtime.rng(f"{task}: draws"), runtime.generator(task), runtime.tensor
    ends, rows = facts.triples[:, ::2], find(parts.relations, facts.relations)
    n_entities = len(spelling.offsets) - 1
    roles, fillers = distinct_pairs(facts.roles, facts.entities)
    optimisers: dict[int, Adam] = {}
    from_slot = round(recipe.slot_share * recipe.negatives)

    def negatives(role: int) -> tuple[Ints, Tensor]:
        """Entities that the batch shares, and the log of how often each is expected among them."""
        seen = fillers[np.searchsorted(roles, role) : np.searchsorted(roles, role, "right")]
        anywhere = rng.integers(n_entities, size=recipe.negatives - from_slot)
        drawn = np.concatenate([rng.choice(seen, from_slot), anywhere])
        expected = from_slot / len(seen) * (find(seen, drawn) >= 0) + len(anywhere) / n_entities
        return drawn, tensor(np.log(expected).astype(np.float32)) * recipe.corrected

    def step(examples: Ints, over: float) -> Tensor:
        cooling, size, row = 1 - over, len(examples), rows[examples[0]]
        if row not in optimisers:
            optimisers[row] = Adam([each.detach().requires_grad_() for each in parts.slices(row)])
        network, pairs = Slices(*optimisers[row].parameters), ends[examples]
        blank = int(rng.integers(2))
        if recipe.paper:
            drawn = rng.integers(n_entities, size=size * _CORRUPTIONS)
        else:
            drawn, expected = negatives(role_of(parts.relations[row], blank))
        spelled = spelling.take(np.concatenate([pairs[:, TAIL - blank], pairs[:, blank], drawn]))
        vectors = spelled.means(parts.words.weights, runtime).requires_grad_()
        given, answers, others = vectors.split([size, size, len(drawn)])

        opened = network.open(dropout(given, recipe.dropout, generator), blank)
        true = network.close(opened, answers[:, None])
        if recipe.paper:
            false = network.close(opened, others.view(size, _CORRUPTIONS, -1))
            loss = (1 - true + false).relu().mean(1).sum()
            loss = loss + _PAPER_PENALTY / 2 * size * sum(each.square().sum() for each in network)
        else:
            false = network.close(opened, others) - expected
            false = false.masked_fill(tensor(pairs[:, blank, None] == drawn), -torch.inf)
            loss = (torch.cat([true, false], 1).logsumexp(1) - true[:, 0]).sum()

        d_vectors, *d_network = torch.autograd.grad(loss, [vectors, *network])
        d_vectors[: 2 * size].add_(vectors[: 2 * size].detach(), alpha=recipe.penalty)
        optimisers[row].update(d_network, recipe.slice_rate * cooling)
        changes = spelled.word_gradients(d_vectors, runtime)
        parts.words.update(spelled.words, changes, recipe.rate * cooling, runtime)
        return loss / size

    train(task, step, Plan(len(facts), recipe.batch, 2 * recipe.epochs, rows), runtime)

"""Training the Neural Tensor Network, one relation a batch."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from kgcomplete.config.models import NtnOptions
from kgcomplete.data.arrays import Ints, distinct_pairs, find
from kgcomplete.data.roles import TAIL, role_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.loop import Plan, train
from kgcomplete.learn.network import dropout
from kgcomplete.learn.optimisers import Adam, EmbeddingTable
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.ntn.network import TensorLayer, TensorLayers
from kgcomplete.models.ntn.words import EntityWords

_TRIPLES = 1_500_000  # Over all epochs: trades time for quality.
_PAPER_NEGATIVES, _PAPER_L2 = 10, 1e-4


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch: int
    negatives: int = 64
    slot_share: float = 0.5  # Of negatives, those drawn from the entities seen in that slot.
    log_q_correction: bool = True
    word_lr: float = 0.2
    slice_lr: float = 4e-3
    dropout: float = 0.1
    l2: float = 0.2  # On a fact's two entity vectors.
    paper: bool = False

    def to_classify(self, slot_share: float, pretrained: bool) -> Recipe:
        """Telling true from false needs far smoother weights than putting the answer first does.

        Slices then overfit unless they move slowly. Harder negatives give them more to learn, and
        pretrained words are smooth from the start.
        """
        lr, l2 = 5e-5 + 3e-4 * slot_share, 0.8 - 0.4 * slot_share
        if pretrained:
            lr, l2 = 1e-3, 0.2
        return replace(self, slot_share=slot_share, log_q_correction=False, slice_lr=lr, l2=l2)


def recipe_for(snapshot: Snapshot, options: NtnOptions) -> Recipe:
    """Small graphs get small batches and many epochs; large ones get few."""
    size, triples = len(snapshot.facts), _TRIPLES // (3 if options.word_vectors else 1)
    epochs = options.epochs or int(np.clip(triples // size, 2, 20))
    batch = int(np.clip(size // 50, 64, 512))
    if options.recipe == "paper":
        return Recipe(epochs, batch, dropout=0, l2=0.01, paper=True)
    share = Recipe.slot_share if options.slot_share is None else options.slot_share
    recipe = Recipe(epochs, batch, slot_share=share)
    # Long, fast training would wash pretrained words out.
    return replace(recipe, word_lr=0.1, dropout=0.3) if options.word_vectors else recipe


def train_ntn(
    task: str,
    layers: TensorLayers,
    rows: Ints,
    table: EmbeddingTable,
    entity_words: EntityWords,
    facts: Statements,
    recipe: Recipe,
    runtime: Runtime,
) -> None:
    """`rows` has each fact's row in `layers`, and `table` the words' vectors."""
    rng, generator, tensor = runtime.rng(f"{task}: draws"), runtime.generator(task), runtime.tensor
    ends, n_entities = np.column_stack([facts.heads, facts.tails]), len(entity_words.offsets) - 1
    roles, fillers = distinct_pairs(facts.roles, facts.entities)
    relations = facts.relations
    optimisers: dict[int, Adam] = {}
    from_slot = round(recipe.slot_share * recipe.negatives)

    def negatives(role: int) -> tuple[Ints, Tensor]:
        """Entities that the batch shares, and the log of how often each is expected among them."""
        seen = fillers[np.searchsorted(roles, role) : np.searchsorted(roles, role, "right")]
        anywhere = rng.integers(n_entities, size=recipe.negatives - from_slot)
        drawn = np.concatenate([rng.choice(seen, from_slot), anywhere])
        expected = from_slot / len(seen) * (find(seen, drawn) >= 0) + len(anywhere) / n_entities
        return drawn, tensor(np.log(expected).astype(np.float32)) * recipe.log_q_correction

    def step(examples: Ints, elapsed: float) -> Tensor:
        size, row, relation = len(examples), rows[examples[0]], int(relations[examples[0]])
        if row not in optimisers:
            optimisers[row] = Adam([each.detach().requires_grad_() for each in layers[row]])
        layer, pairs = TensorLayer(*optimisers[row].parameters), ends[examples]
        blank = int(rng.integers(2))
        if recipe.paper:
            drawn = rng.integers(n_entities, size=size * _PAPER_NEGATIVES)
        else:
            drawn, log_q = negatives(role_of(relation, blank))
        words = entity_words.take(np.concatenate([pairs[:, TAIL - blank], pairs[:, blank], drawn]))
        vectors = words.means(table.weights, runtime).requires_grad_()
        given, answers, others = vectors.split([size, size, len(drawn)])

        affine = layer.affine(dropout(given, recipe.dropout, generator), blank)
        true = layer.score_candidates(affine, answers[:, None])
        if recipe.paper:  # Margin ranking loss.
            false = layer.score_candidates(affine, others.view(size, _PAPER_NEGATIVES, -1))
            loss = (1 - true + false).relu().mean(1).sum()
            loss = loss + _PAPER_L2 / 2 * size * sum(each.square().sum() for each in layer)
        else:  # Sampled softmax.
            false = layer.score_candidates(affine, others) - log_q
            false = false.masked_fill(tensor(pairs[:, blank, None] == drawn), -torch.inf)
            loss = (torch.cat([true, false], 1).logsumexp(1) - true[:, 0]).sum()

        d_vectors, *d_layer = torch.autograd.grad(loss, [vectors, *layer])
        d_vectors[: 2 * size].add_(vectors[: 2 * size].detach(), alpha=recipe.l2)
        optimisers[row].update(d_layer, recipe.slice_lr * (1 - elapsed))
        changes = words.word_gradients(d_vectors, runtime)
        table.update(words.words, changes, recipe.word_lr * (1 - elapsed))
        return loss / size

    # A step asks for one end, so an epoch takes two passes.
    train(task, step, Plan(len(facts), recipe.batch, 2 * recipe.epochs, rows), runtime)

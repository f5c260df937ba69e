"""Starting word vectors from a pretrained text model."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from kgcomplete.learn.encoder import encode
from kgcomplete.learn.runtime import Runtime


def word_vectors(source: str, words: list[str], width: int, runtime: Runtime) -> Tensor:
    """Unit vectors along the `width` directions in which these words differ most."""
    vectors = runtime.tensor(encode(source, words, "word vectors", runtime)).float()
    vectors = vectors - vectors.mean(0)
    axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors.flip(1)[:, :width]
    return pad(normalize(vectors @ axes), (0, width - axes.shape[1]))

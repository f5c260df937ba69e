"""Starting word vectors from a pretrained text model."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from kgcomplete.errors import InputError
from kgcomplete.learn.runtime import Runtime
from kgcomplete.progress import chunks


def word_vectors(source: str, words: list[str], width: int, runtime: Runtime) -> Tensor:
    """Unit vectors along the `width` directions in which these words differ most."""
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging
    except ImportError as error:
        raise InputError(
            "Pretrained word vectors need an extra: pip install 'kgcomplete[pretrained]'."
        ) from error
    logging.disable_progress_bar()
    try:
        model = SentenceTransformer(source, device=str(runtime.device))
    except Exception as error:  # Hubs, files and model classes each raise errors of their own.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load word vectors from {source!r}, as a folder or from the hub: {cause}"
        ) from error
    vectors = torch.cat([
        model.encode(words[part], batch_size=256, convert_to_tensor=True, show_progress_bar=False)
        for part in chunks(len(words), 8192, "Reading word vectors", runtime.progress)
    ]).float()  # fmt: skip
    vectors = normalize(vectors)
    vectors = vectors - vectors.mean(0)
    axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors.flip(1)[:, :width]
    return pad(normalize(vectors @ axes), (0, width - axes.shape[1]))

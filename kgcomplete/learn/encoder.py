"""Pretrained sentence encoders. Nothing is imported or downloaded until one is asked for."""

from collections.abc import Sequence

import numpy as np

from kgcomplete.data.arrays import Floats
from kgcomplete.errors import InputError
from kgcomplete.learn.runtime import Runtime
from kgcomplete.progress import chunks

_MOST_TOKENS = 128  # Of one text. Time grows with each, and the first say the most.
_AT_ONCE = 4096  # Texts, which the encoder sorts by length.


def encode(source: str, texts: Sequence[str], what: str, runtime: Runtime) -> Floats:
    """Unit vectors in half precision, by a model from the hub or a folder. Errors say `what`."""
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging
    except ImportError as error:
        raise InputError(
            f"To load {what}, install the extra: pip install 'kgcomplete[pretrained]'."
        ) from error
    logging.disable_progress_bar()
    try:
        model = SentenceTransformer(source, device=str(runtime.device))
    except Exception as error:  # Hubs, files and model classes each raise errors of their own.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load {what} from {source!r}, as a folder or from the hub: {cause}"
        ) from error
    if _MOST_TOKENS < (model.max_seq_length or np.inf) < np.inf:
        model.max_seq_length = _MOST_TOKENS
    how = {"batch_size": 64, "normalize_embeddings": True, "show_progress_bar": False}
    parts = chunks(len(texts), _AT_ONCE, "Encoding texts", runtime.progress)
    return np.concatenate([model.encode(texts[at], **how).astype(np.float16) for at in parts])

"""The length of the embeddings. The memory estimate needs it too, without importing torch."""


def vector_width(entities: float) -> int:
    """Narrower vectors keep a large graph's tables small, and its training short."""
    return 128 if entities <= 500_000 else 64 if entities <= 1_000_000 else 32

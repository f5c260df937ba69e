"""What a graph may have that some features need. A model keeps those that it was trained with."""

from enum import StrEnum, auto


class Trait(StrEnum):
    QUALIFIERS = auto()
    TIMES = auto()
    """Dated events."""
    MATCHES = auto()
    """Linked nodes whose values match."""
    WORDS = auto()
    STATEMENT_TEXTS = auto()
    STATEMENT_MATCHES = auto()
    VECTORS = auto()

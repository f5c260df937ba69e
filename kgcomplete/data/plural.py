"""Counts in words. It imports nothing, so the command line can use it at once."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

"""Whether a fall in a model's quality is both large and more than chance."""

_LEAST_KEPT = 0.75  # A smaller fall is no cause to stop, even if it is real.
_STANDARD_ERRORS = 3  # A nightly job should almost never stop by bad luck.


def is_clearly_worse(after: float, before: float, standard_error: float) -> bool:
    return after < _LEAST_KEPT * before and before - after > _STANDARD_ERRORS * standard_error

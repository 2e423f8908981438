"""Nothing here binds the module's own name."""
from torch import zeros_like


def clear(x):
    return zeros_like(x), zeros_like(x.t())  # <- if-strided <- if-strided

# One use of each Python entry that has a fix. test_upgrades runs them before and after.
import collections

import numpy as np


def containers():
    from collections import Callable, OrderedDict, Sequence  # <- safe: Python 3.10 <- safe

    kinds = [Callable, Sequence, collections.Iterable, collections.Iterator]  # <- safe <- safe
    kinds += [collections.Mapping, collections.MutableMapping]  # <- safe <- safe
    return [isinstance(value, kind) for value in ([], OrderedDict(), iter(""), len) for kind in kinds]


def dtypes():
    kinds = [np.int, np.float, np.complex, np.object, np.str]  # <- safe: NumPy 1.24 <- safe <- safe <- safe <- safe
    return [np.zeros(1, kind).dtype.name for kind in kinds]


def numbers():
    return np.float_(1).dtype.name, np.Inf, np.NaN  # <- safe <- safe <- safe

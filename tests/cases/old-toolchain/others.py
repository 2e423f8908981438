import imp  # <- none: Python 3.12
import time

import numpy as np
from pkg_resources import parse_version  # <- none

try:
    from collections.abc import Mapping
except ImportError:
    from collections import Mapping


def look_alikes(x, imp, float):
    return x.float(), x.int(), np.int64, np.float32, imp.clock(), np.float  # <- none: own `float`


started = time.clock()  # <- none

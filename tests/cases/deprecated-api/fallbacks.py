# flags: --torch 2.14
from functools import partial

try:
    from mine import ger
except ImportError:
    from torch import ger
from torch import qr, cholesky, chain_matmul

qr = partial(qr, some=False)
if old:

    def cholesky(x):
        return x


ger(x, x), qr(x), cholesky(x)
chain_matmul(x, x)  # <- safe

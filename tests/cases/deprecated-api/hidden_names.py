from typing import TYPE_CHECKING

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import linalg as la
from torch import nn

if TYPE_CHECKING:
    from torch import linalg

ROWS, F = 2, 3
factors = [torch.qr(la) for la in ()]  # <- safe
bytes = b""


def imports_that_do_not_hold(a):
    if a:
        from torch import outer
    return torch.qr(a), nn.functional.upsample(a, 2), torch.ger(a, a)  # <- safe <- safe <- safe


def import_after_the_use(a):
    product = torch.ger(a, a)  # <- safe
    from torch import outer

    return product


class Solver:
    from torch.linalg import qr

    def factor(self, a):
        return torch.qr(a)  # <- safe


def builtins(a, int):
    return torch._six.int_classes, torch._six.string_classes  # <- none: own `int` <- none: own `bytes`


def order(stack):
    return torch.lu_solve(stack.pop(), stack[0], stack[1])  # <- unsafe: another order


def patches():
    dist.reduce_op = dist.ReduceOp  # <- none: sets or deletes
    torch._six.PY3, _ = True, 0  # <- none: sets or deletes
    torch._six.nan += 1  # <- none: sets or deletes
    del torch._six.inf  # <- none: sets or deletes

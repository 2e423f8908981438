import numpy as np
import torch as th
from torch import rfft, sin  # <- unsafe: another module
from torch._six import (
    container_abcs as abcs,  # <- safe
    inf,  # <- safe
)
from torch._six import queue, nan  # <- none: `torch._six` is gone <- safe
from torch.cuda.amp import GradScaler, autocast
from torch.utils.ffi import _setup_wrapper  # <- none: `torch.utils.ffi` is gone
from torch import irfft  # <- none: still used

try:
    from torch._six import string_classes
except ImportError:
    string_classes = str

if TORCH_MAJOR == 1 and TORCH_MINOR >= 8:
    int_classes = int
else:
    from torch._six import int_classes  # <- unsafe: a test of the version


def newer(x):
    scaler = GradScaler()  # <- none: may not build before PyTorch 2.4
    with autocast(enabled=x.is_cuda):  # <- unsafe
        return irfft(x, 1)  # <- none: `torch.irfft` is gone


def look_alikes(x, model, qr):
    for i in range(3):
        model.range(1, 2), np.symeig(x), np.linalg.qr(x), np.fft.rfft(x), th.fft.rfft(x), th.linalg.cholesky(x), qr(x)
    if hasattr(torch, "rfft"):
        return th.rfft(x, 1)


def hidden(th):
    return th.qr(1)


def arguments(x, flag, options):
    th.qr(x, some=flag)  # <- none
    th.qr(x, **options)  # <- none
    th.qr(x, out=options)  # <- none
    th.qr(input=x + 1)  # <- safe
    th.qr(th.qr(x).R)  # <- safe <- safe
    th.lu_solve(next(x), next(x), flag)  # <- unsafe: another order
    th.solve(x, x)  # <- none
    a, b = th.solve(x, x)  # <- none
    th.range(0, 4 if flag else 5)  # <- unsafe
    th.autograd.Variable(x  # <- unsafe
                         .cuda())
    th.autograd.Variable(x, volatile=True)  # <- none
    th.cholesky(x,  # the matrix <- none: a comment
                upper=False)
    return x.symeig()  # <- none

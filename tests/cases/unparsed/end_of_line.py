# flags: --extend-select like-missing-format,clone-missing-format
import torch
from torch import ones_like as ones


def unpack(pair, x):
    make = torch.zeros_like
    (a, b) = pair
    copy = x.clone
    [c, d] = pair
    fill = ones
    (a if c else b).zero_()
    return make, copy, fill, d

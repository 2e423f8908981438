import torch
from ._ext import scale


def forward(x):
    out = torch.zeros(x.size()).cuda()
    scale.scale_forward(x, out)
    return out

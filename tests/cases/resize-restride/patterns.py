import torch


def grow(n, c, h, w):
    y = torch.empty(0)
    (y.resize_(n, c, h, w).as_strided_((n, c, h, w), (h * w * c, 1, w * c, c)))  # <- safe
    shape = (n, c, h, w)
    y.resize_(shape)  # <- safe
    y.as_strided_(shape, [c * h * w, 1, c * w, c])
    y.resize_(n, c, h, w).as_strided_((n, c, h, w), (h * w * c, 1, w * c, c), storage_offset=2)
    return y.resize_(n, c, h, w)

import torch


def relied_on(x, model):
    a = x.t().to(memory_format=torch.contiguous_format)  # <- unsafe: no `contiguous()`
    b = x.to(memory_format=torch.contiguous_format)  # <- unsafe
    model.to(memory_format=torch.contiguous_format)
    c = x.permute(0, 3, 1, 2).to(memory_format=torch.contiguous_format)
    d = x.t().to(memory_format=torch.contiguous_format, copy=True)
    return a, b.view(-1), c, d


def preserve(x):
    torch.empty(2, 3, memory_format=torch.preserve_format)  # <- none: Preserve
    x.resize_(4, memory_format=torch.preserve_format)  # <- none
    x.clone(memory_format=torch.preserve_format)


def ranks(x, shape, flag):
    torch.empty(2, 3, 4, memory_format=torch.channels_last)  # <- none: of rank 3
    image = torch.randn((3, 8, 8), device="cpu")
    image.contiguous(memory_format=torch.channels_last)  # <- none: of rank 3
    image.unsqueeze(0).contiguous(memory_format=torch.channels_last)
    torch.zeros_like(image, memory_format=torch.channels_last_3d)  # <- none
    if flag:
        image = image[None]
    image.contiguous(memory_format=torch.channels_last)
    batch = torch.randn(3, 8, 8)
    batch.unsqueeze_(0)
    batch.contiguous(memory_format=torch.channels_last)
    torch.empty(shape, memory_format=torch.channels_last)
    torch.empty(2, *shape, memory_format=torch.channels_last)
    torch.empty((2, 3) + shape, memory_format=torch.channels_last)
    torch.reshape(x, (1, 2, 3, 4)).contiguous(memory_format=torch.channels_last)
    if x.dim() == 5:
        return x.to(memory_format=torch.channels_last)  # <- none: of rank 5
    return x.to(memory_format=torch.channels_last)


def integers(x, graph, memory_format=1):
    graph.emit(x, memory_format=1)
    x.clone(memory_format=7)  # <- none: TypeError
    return torch.zeros_like(x, memory_format=1)  # <- unsafe: TypeError


@torch.jit.script
def scripted(x):
    if x.dim() > 1:
        return torch.zeros_like(x, memory_format=1)
    return x


def sparse(x, y):
    s = x.to_sparse()
    s.clone(memory_format=torch.preserve_format)  # <- none: sparse
    s.to(torch.half, memory_format=torch.preserve_format)
    torch.zeros_like(s, layout=torch.strided, memory_format=torch.preserve_format)
    s.to_dense().clone(memory_format=torch.preserve_format)
    torch.empty_like(x.to_sparse_csr(), memory_format=torch.contiguous_format)
    if not y.is_sparse:
        y.clone(memory_format=torch.preserve_format)
    assert y.is_sparse
    return torch.zeros_like(y, memory_format=torch.contiguous_format)  # <- none: sparse

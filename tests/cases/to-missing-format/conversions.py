# flags: --torch 1.4
import torch


def convert(x: torch.Tensor, other: torch.Tensor, thing, **options):
    a = x.to(torch.half)  # <- if-strided
    b = x.cuda(0, non_blocking=True)  # <- if-strided
    c = torch.zeros(3).double()  # <- safe
    d = other.view(3).cpu()  # <- safe
    e = thing.float()  # <- unsafe: not certain
    f = x.to("cuda", **options)  # <- unsafe: unpacked
    return a, b, c, d, e, f


def spared(x: torch.Tensor, model, layer: torch.nn.Linear):
    model.to("cuda")
    layer.half()
    torch.nn.ReLU().cuda()
    torch.cuda.synchronize()
    x.to(torch.half, memory_format=torch.preserve_format)
    return float(x), int(x), torch.float


def scattered(x: torch.Tensor):
    return x.to_sparse(), x.double()  # <- unsafe: sparse


class Block(torch.nn.Module):
    def forward(self, x: torch.Tensor):
        return x.cpu()  # <- unsafe: may be scripted


@torch.jit.script
def scripted(x: torch.Tensor):
    y = x.to(torch.half)  # <- if-strided
    return y, x.to("cpu")  # <- none: TorchScript

import torch
import tracing
from builder import compiled, load


@compiled("tracing")
def stubbed(x: torch.Tensor) -> float: ...


def extension():
    return load("tracing")


class Model:
    def run(self, x: torch.Tensor):
        return self.tracer.trace(x.contiguous())


def packs_for_all(x: torch.Tensor):
    x = x.contiguous()
    return tracing.wrapped(x), stubbed(x), extension().forward(x), tracing.packed_lambda(x)


def by_keyword(x: torch.Tensor):
    return tracing.renamed(x=x)


def by_address(x: torch.Tensor):
    return tracing.at_address(x.data_ptr(), x.shape[1])  # <- unsafe: row-major

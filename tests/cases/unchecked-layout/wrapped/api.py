import torch
import trace_extension


def trace(x: torch.Tensor):
    return trace_extension.safe(x.contiguous())


def quick_trace(x: torch.Tensor):
    return trace_extension.raw(x)

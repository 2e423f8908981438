import torch
import trace_extension
from tokenizer import encode


def trace(x: torch.Tensor):
    return trace_extension.safe(x.contiguous())


def quick_trace(x: torch.Tensor):
    return trace_extension.raw(x)


def last_token(text):
    return trace_extension.last(encode(text))

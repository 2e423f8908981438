# flags: --torch 2.13
from torch.utils.cpp_extension import load

load("a", ["a.cpp"], extra_cflags=["-std=c++17"])

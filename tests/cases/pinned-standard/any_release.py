from setuptools import Extension
from torch.utils import cpp_extension

cpp_extension.load("a", ["a.cpp"], extra_cflags=["-std=c++14"])  # <- safe
cpp_extension.load("b", ["b.cpp"], extra_cflags=["-std=c++17"])  # <- none: `--torch 2.14`
Extension("plain", ["plain.cpp"], extra_compile_args=["-std=c++11"])  # <- unsafe: does not run

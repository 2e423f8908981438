from setuptools import Extension
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

include_dirs = ["."]  # <- unsafe
CUDAExtension("a", ["a.cu"], include_dirs=["include", "/opt/include", "C:/include", f"{root}/x", root])  # <- unsafe
Extension("b", ["b.c"], include_dirs=["include"])

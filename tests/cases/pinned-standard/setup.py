"""Needs -std=c++14."""
# flags: --torch 2.14
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension

flags = [
    "-O2",
    "-std=c++11",  # <- safe: needs C++20 from 2.14
]
pair = ("-g", "--std=c++17")  # <- safe
nvcc = ["-Xcompiler", "-std=c++14", "-std", "c++14"]  # <- safe <- safe
if windows:
    flags += ["/std:c++17"]  # <- safe
else:
    flags.append("-std=gnu++14")  # <- unsafe: GNU
    nvcc.append("-std=c++14")  # <- safe
if TORCH_MAJOR < 2:
    flags = ["-std=c++14"]  # <- unsafe: a test of the version
standard = "-std=c++1z"  # <- none: no item
joined = ["-O3 -std=c++14"]  # <- none: other flags
new_enough = ["-std=c++20", "-std=c++2a", f"-std=c++{year}"]
print("compiling with -std=c++14")
setup(
    ext_modules=[CppExtension("ops", ["ops.cpp"], extra_compile_args=["-std=c++14", "-O2"])],  # <- safe
    cmdclass={"build_ext": BuildExtension},
)

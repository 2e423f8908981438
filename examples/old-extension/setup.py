from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension

setup(
    name="shrink",
    py_modules=["shrink"],
    ext_modules=[CppExtension("shrink_cpp", ["shrink.cpp"], extra_compile_args=["-std=c++11"])],
    cmdclass={"build_ext": BuildExtension},
)

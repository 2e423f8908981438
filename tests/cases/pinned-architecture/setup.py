import os
from torch.utils.cpp_extension import BuildExtension

os.environ["TORCH_CUDA_ARCH_LIST"] = "8.0;3.7+PTX"  # <- unsafe: `sm_37`
os.environ["TORCH_CUDA_ARCH_LIST"] = "7.5;10.0;12.0"
os.environ["TORCH_CUDA_ARCH_LIST"] = "5.0 6.1"  # <- unsafe
flags = [
    "-gencode", "arch=compute_52,code=sm_52",  # <- unsafe: CUDA 13
    "-gencode", "arch=compute_80,code=sm_80",
    "-gencode=arch=compute_61,code=sm_61",  # <- unsafe
]
more = ["-arch", "sm_35", "-O2", "-arch=sm_70", "-arch=native", "-march=x86_64"]  # <- unsafe <- unsafe
flags.append("-gencode")
flags.append("arch=compute_70,code=sm_70")  # <- none: the option before

set(CMAKE_CXX_STANDARD 14) # <- unsafe: moves
set(CMAKE_CUDA_STANDARD 14) # <- unsafe: moves
add_compile_options(-std=c++14) # <- none: must first move
find_package(Torch REQUIRED)
add_library(ops SHARED ops.cpp)

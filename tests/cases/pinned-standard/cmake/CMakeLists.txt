project(ops CXX) # it's C++
#[[ set(CMAKE_CXX_STANDARD 11)
]]
FIND_PACKAGE(Torch REQUIRED) # first
set(CMAKE_CXX_STANDARD "14") # <- safe
set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} -std=c++11 -DNAME=\"a (b\"") # <- safe
add_library(ops SHARED ops.cpp)
if((A OR B) AND C)
  set_target_properties(ops PROPERTIES
    CXX_STANDARD 14 # <- safe
    CUDA_STANDARD 20)
endif()
set_property(TARGET ops PROPERTY CXX_STANDARD 11) # tensormod: ignore[pinned-standard]
target_compile_features(ops PRIVATE cxx_std_14)
message(STATUS "-std=c++11")

set(CMAKE_CXX_STANDARD 11)
find_package(Threads)

# ./run builds the benchmarks. These targets only put them in compile_commands.json, for clang-tidy.
add_library(tmr_bench_fixture OBJECT EXCLUDE_FROM_ALL fixture.cpp operations.cpp)
target_link_libraries(tmr_bench_fixture PRIVATE tmr_fixture)

add_library(tmr_bench_copies OBJECT EXCLUDE_FROM_ALL copies.cpp)
target_include_directories(tmr_bench_copies SYSTEM PRIVATE ${TMR_TORCH_ROOT}/include)
target_link_libraries(tmr_bench_copies PRIVATE tmr)

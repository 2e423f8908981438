enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF) # Also makes the standard explicit, for clang-tidy.
find_package(cmocka REQUIRED CONFIG)

add_library(tmr_test_support OBJECT support.c)
target_include_directories(tmr_test_support PUBLIC ../include)
target_link_libraries(tmr_test_support PUBLIC ${CMOCKA_LIBRARIES})

function(tmr_test_program name source)
  add_executable(tmr_${name} ${source})
  target_link_libraries(tmr_${name} PRIVATE tmr_test_support m ${ARGN})
endfunction()

function(tmr_test name program)
  add_test(NAME runtime.${name} COMMAND tmr_${program} ${ARGN})
  # A failed allocation is under test, and CUDA maps memory where ASan keeps a gap.
  set_tests_properties(
    runtime.${name}
    PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION
               "ASAN_OPTIONS=string_append::allocator_may_return_null=1:protect_shadow_gap=0"
               ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

tmr_test_program(test_layout test_layout.c tmr)
tmr_test_program(test_memory test_memory.c tmr)
tmr_test_program(test_copy test_copy.c tmr)
tmr_test_program(test_fixture test_fixture.cpp tmr_fixture)
target_include_directories(tmr_test_memory PRIVATE ${DLPACK_INCLUDE_DIR})
target_compile_options(tmr_test_fixture PRIVATE -O0)
tmr_test(layout test_layout)
tmr_test(memory test_memory)
tmr_test(copy test_copy cpu)
tmr_test(fixture test_fixture)

# The CUDA kernels, compiled as C++ and run on the host.
add_library(tmr_on_host_gpu STATIC host_gpu/kernels.cpp)
target_include_directories(tmr_on_host_gpu PRIVATE host_gpu ../cuda)
target_compile_options(tmr_on_host_gpu PRIVATE -O1 -fwrapv -fno-strict-aliasing)
target_link_libraries(tmr_on_host_gpu PRIVATE tmr_core)
tmr_test_program(emulated_copy test_copy.c tmr_on_host_gpu)
target_compile_definitions(tmr_emulated_copy PRIVATE TMR_HOST_GPU)
tmr_test_program(emulated_cuda test_cuda.c tmr_on_host_gpu)
tmr_test(emulated_gpu.copy emulated_copy cuda)
tmr_test(emulated_gpu.kernels emulated_cuda)

if(TENSORMOD_CUDA)
  tmr_test_program(test_cuda test_cuda.c tmr)
  add_executable(tmr_test_fixture_cuda test_fixture_cuda.cu)
  target_link_libraries(tmr_test_fixture_cuda PRIVATE tmr_fixture)
  set_target_properties(tmr_test_fixture_cuda PROPERTIES LINKER_LANGUAGE CXX)
  tmr_test(gpu.copy test_copy cuda)
  tmr_test(gpu.kernels test_cuda)
  tmr_test(gpu.fixture test_fixture_cuda)
endif()

add_subdirectory(differential)
if(NOT PROJECT_IS_TOP_LEVEL)
  add_subdirectory(../../bench/runtime bench)
endif()

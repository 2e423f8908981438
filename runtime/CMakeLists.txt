cmake_minimum_required(VERSION 3.25)
project(tmr VERSION 0.1.0 LANGUAGES C)

option(TENSORMOD_TESTS "Build the tests" OFF)
option(TENSORMOD_CUDA "Build the runtime's CUDA kernels" OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_C_STANDARD 11)

# Everything but the CUDA back end, which the tests also link with a host emulation of it.
file(GLOB core_sources CONFIGURE_DEPENDS src/*.c cpu/*.c)
add_library(tmr_core OBJECT ${core_sources})
target_include_directories(tmr_core PUBLIC include src PRIVATE ${DLPACK_INCLUDE_DIR})
target_compile_definitions(tmr_core PRIVATE _DEFAULT_SOURCE)
# Integer tensors wrap around, and results must not depend on whether the CPU can fuse.
target_compile_options(tmr_core PRIVATE -fwrapv -ffp-contract=off -fno-math-errno
                                        -fno-semantic-interposition)
target_link_libraries(tmr_core PUBLIC OpenMP::OpenMP_C Threads::Threads m)

# A shared library, because fixtures link against it in a fraction of the time.
if(TENSORMOD_CUDA)
  # The oldest GPUs that CUDA 13 supports, with PTX that the driver compiles for newer ones.
  set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "CUDA architectures")
  enable_language(CXX CUDA)
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
  add_library(tmr SHARED ${cuda_sources})
  set_target_properties(tmr PROPERTIES LINKER_LANGUAGE CXX) # So that sanitizer options apply.
  target_include_directories(tmr PRIVATE cuda)
  target_compile_options(tmr PRIVATE --fmad=false --Werror=all-warnings)
else()
  add_library(tmr SHARED cuda/absent.c)
endif()
add_library(tmr::tmr ALIAS tmr)
target_link_libraries(tmr PRIVATE $<BUILD_INTERFACE:tmr_core>)
target_link_options(tmr PRIVATE LINKER:-Bsymbolic-functions)
target_include_directories(tmr PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(tmr PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The headers under PyTorch's names live in a folder of their own, off the default search path.
add_library(tmr_fixture INTERFACE)
add_library(tmr::fixture ALIAS tmr_fixture)
set_target_properties(tmr_fixture PROPERTIES EXPORT_NAME fixture)
target_link_libraries(tmr_fixture INTERFACE tmr)
target_compile_features(tmr_fixture INTERFACE cxx_std_17)
target_include_directories(
  tmr_fixture INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/fixture>
                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tmr/fixture>)

if(TENSORMOD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

set(package_dir  ${CMAKE_INSTALL_LIBDIR}/cmake/tmr)
install(TARGETS tmr tmr_fixture EXPORT tmr)
install(DIRECTORY include/tmr TYPE INCLUDE)
install(DIRECTORY fixture DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tmr)
install(EXPORT tmr NAMESPACE tmr:: FILE tmrConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(tmrConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tmrConfigVersion.cmake DESTINATION ${package_dir})
file(RELATIVE_PATH includedir_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(package tmr tmr-fixture)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

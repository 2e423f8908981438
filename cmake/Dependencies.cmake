# The system libraries, as one target that every layer links.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
find_path(STB_INCLUDE_DIR stb_ds.h PATH_SUFFIXES stb REQUIRED)
find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Only libclang's header is needed here: the library is loaded when a run first asks for types.
file(GLOB llvm_include_dirs /usr/lib/llvm-*/include)
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_include_dirs} REQUIRED)

add_library(tm_dependencies INTERFACE)
target_include_directories(tm_dependencies INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(tm_dependencies SYSTEM INTERFACE
  ${STB_INCLUDE_DIR} ${UTHASH_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${LIBCLANG_INCLUDE_DIR})
target_compile_definitions(tm_dependencies INTERFACE _GNU_SOURCE TM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tm_dependencies INTERFACE Threads::Threads PkgConfig::JANSSON PkgConfig::YAML
  ${CMAKE_DL_LIBS})

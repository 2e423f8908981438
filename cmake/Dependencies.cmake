# The system libraries, as one target that every layer links.

find_package(Threads REQUIRED)
# Static where the system has that, so that the installed program needs only the C library.
find_library(JANSSON_LIBRARY NAMES libjansson.a jansson)
find_library(YAML_LIBRARY NAMES libyaml.a yaml)
find_path(JANSSON_INCLUDE_DIR jansson.h)
find_path(YAML_INCLUDE_DIR yaml.h)
find_path(STB_INCLUDE_DIR stb_ds.h PATH_SUFFIXES stb)
find_path(UTHASH_INCLUDE_DIR uthash.h)
find_path(XXHASH_INCLUDE_DIR xxhash.h)

# Only libclang's header is needed here: the library is loaded when a run first asks for types.
file(GLOB llvm_include_dirs /usr/lib/llvm-*/include)
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_include_dirs})
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)

# One message for all that is missing, since a build under pip is slow to try again.
set(needed JANSSON_LIBRARY YAML_LIBRARY JANSSON_INCLUDE_DIR YAML_INCLUDE_DIR STB_INCLUDE_DIR
    UTHASH_INCLUDE_DIR XXHASH_INCLUDE_DIR LIBCLANG_INCLUDE_DIR DLPACK_INCLUDE_DIR)
set(packages libjansson-dev libyaml-dev libjansson-dev libyaml-dev libstb-dev
    uthash-dev libxxhash-dev libclang-dev libdlpack-dev)
foreach(variable package IN ZIP_LISTS needed packages)
  if(NOT ${variable} AND NOT package IN_LIST missing)
    list(APPEND missing ${package})
  endif()
endforeach()
if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Building tensormod needs more packages. On Debian or Ubuntu:\n"
                      "  sudo apt-get install ${missing}\n"
                      "Elsewhere, see docs/install.md.")
endif()

add_library(tm_dependencies INTERFACE)
target_include_directories(tm_dependencies INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(tm_dependencies SYSTEM INTERFACE
  ${JANSSON_INCLUDE_DIR} ${YAML_INCLUDE_DIR}
  ${STB_INCLUDE_DIR} ${UTHASH_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${LIBCLANG_INCLUDE_DIR})
target_compile_definitions(tm_dependencies INTERFACE _GNU_SOURCE TM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tm_dependencies INTERFACE Threads::Threads ${JANSSON_LIBRARY} ${YAML_LIBRARY}
  ${CMAKE_DL_LIBS})

cmake_minimum_required(VERSION 3.25)
project(tensormod VERSION 0.1.0 LANGUAGES C)

option(TENSORMOD_TESTS "Build the tests" OFF)
option(TENSORMOD_STRICT "Treat warnings as errors" OFF)
set(TENSORMOD_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(TENSORMOD_TESTS)
  enable_testing()
  find_package(PkgConfig REQUIRED)
endif()

if(TENSORMOD_SANITIZE)
  set(sanitize -fsanitize=${TENSORMOD_SANITIZE} -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize}>")
  add_link_options("$<$<LINK_LANGUAGE:C,CXX>:${sanitize}>")
endif()

include(cmake/Dependencies.cmake)

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>")
if(TENSORMOD_STRICT)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
endif()

add_subdirectory(runtime)

include(cmake/Embed.cmake)
include(cmake/Registry.cmake)

# One library per folder. Each may use only the one named after it, and what that one uses.
function(tensormod_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(tm_${name} STATIC ${sources})
  target_link_libraries(tm_${name} PUBLIC ${ARGN})
endfunction()

tensormod_layer(base tm_dependencies)
tensormod_layer(analyzer tm_base)
tensormod_layer(rewriters tm_analyzer)
tensormod_layer(rules tm_rewriters)
add_subdirectory(verifier)
tensormod_layer(porter tm_rules)
tensormod_layer(cli tm_verifier tm_porter)
tensormod_add_registry(tm_rules rules/*.c rules/engine/rule.h TmRule tm_rule_ tm_built_in_rules)
tensormod_add_registry(tm_cli cli/command_*.c cli/commands.h TmCliCommand tm_ tm_commands)
tensormod_embed(tm_rules rules/deprecated_api.yaml tm_deprecated_api_yaml)
tensormod_embed(tm_rules rules/deprecated_python.yaml tm_deprecated_python_yaml)
tensormod_embed(tm_rules rules/old_toolchain.yaml tm_old_toolchain_yaml)
tensormod_embed(tm_porter porter/spellings.yaml tm_spellings_yaml)
# Each may use only those before it.
set(parts dispatcher messages loops context properties arguments scalars factories arithmetic
  indexing atomics python)
list(TRANSFORM parts REPLACE .+ porter/parts/\\0.h)
tensormod_embed(tm_porter "${parts}" tm_header_parts)

add_executable(tensormod cli/main.c)
target_link_libraries(tensormod PRIVATE tm_cli)
include(cmake/Install.cmake)

if(TENSORMOD_TESTS)
  add_subdirectory(tests)
endif()

# The tree-sitter runtime and grammars, from their makers' npm packages, pinned by checksum.

# A source package carries the archives, so that building it needs neither npm nor a network.
set(grammars "${PROJECT_SOURCE_DIR}/grammars")
if(NOT EXISTS "${grammars}" AND NOT SKBUILD_STATE STREQUAL "sdist")
  set(grammars "${CMAKE_BINARY_DIR}/grammars")
endif()
set(TENSORMOD_GRAMMARS_DIR "${grammars}" CACHE PATH
    "Folder of the tree-sitter package archives; those it lacks are fetched into it with npm")

function(tensormod_unpack name version sha256)
  set(archive "${TENSORMOD_GRAMMARS_DIR}/${name}-${version}.tgz")
  set(folder "${CMAKE_BINARY_DIR}/_deps/${name}-${version}")
  if(NOT EXISTS "${folder}/unpacked")
    if(NOT EXISTS "${archive}")
      find_program(NPM npm)
      if(NOT NPM)
        message(FATAL_ERROR "A build from git fetches tree-sitter with npm. Install npm, or build "
                            "from the source package, which needs none.")
      endif()
      file(MAKE_DIRECTORY "${TENSORMOD_GRAMMARS_DIR}")
      execute_process(COMMAND "${NPM}" pack --loglevel=error ${name}@${version}
                      WORKING_DIRECTORY "${TENSORMOD_GRAMMARS_DIR}" OUTPUT_QUIET
                      COMMAND_ERROR_IS_FATAL ANY)
    endif()
    file(SHA256 "${archive}" actual)
    if(NOT actual STREQUAL sha256)
      message(FATAL_ERROR "${archive} has checksum ${actual}, not ${sha256}")
    endif()
    file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${folder}")
    file(TOUCH "${folder}/unpacked")
  endif()
  set(${name}_DIR "${folder}/package" PARENT_SCOPE)
endfunction()

tensormod_unpack(tree-sitter 0.25.1 07aeba8dd71630e7e72b2d4ca3bd2680c3471824100cc5ebff44e78a6ed0b6d3)
tensormod_unpack(tree-sitter-cuda 0.21.1 53b5c000d5a61618a2ec614adcd94cfd9d5a2e8f6cf61258b623a130507542a4)
tensormod_unpack(tree-sitter-python 0.25.0 63b76b3fa8181fd79eaad4abcdb21e2babcb504dbfc7710a89934fa456d26096)

set(core "${tree-sitter_DIR}/vendor/tree-sitter/lib")
add_library(tree_sitter STATIC
  ${core}/src/lib.c
  ${tree-sitter-cuda_DIR}/src/parser.c ${tree-sitter-cuda_DIR}/src/scanner.c
  ${tree-sitter-python_DIR}/src/parser.c ${tree-sitter-python_DIR}/src/scanner.c)
target_include_directories(tree_sitter SYSTEM PUBLIC ${core}/include PRIVATE ${core}/src)
target_compile_options(tree_sitter PRIVATE -w -fno-sanitize=all)

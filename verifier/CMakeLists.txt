include(GNUInstallDirs)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tm_verifier STATIC ${sources})
target_link_libraries(tm_verifier PUBLIC tm_rules m)
# The runtime's names and its half-precision conversions. Only the code under test links with it.
target_include_directories(tm_verifier PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
add_dependencies(tm_verifier tmr)

# What `verify` compiles against is found from the program's own folder, installed or not.
set(harness_dir ${CMAKE_INSTALL_DATADIR}/tensormod/harness)
install(DIRECTORY harness/ DESTINATION ${harness_dir})
foreach(folder verifier/harness runtime/fixture runtime/include)
  get_filename_component(name ${folder} NAME)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
endforeach()
foreach(kind LIBDIR INCLUDEDIR DATADIR)
  file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_${kind}})
  list(APPEND places TM_${kind}="${from_bin}")
endforeach()
set_source_files_properties(program/toolchain.c PROPERTIES
  COMPILE_DEFINITIONS "${places};TM_SANITIZE=\"${TENSORMOD_SANITIZE}\"")

# `verify` compiles the harness itself. This puts it under the compiler's warnings and clang-tidy.
if(TENSORMOD_TESTS)
  enable_language(CXX)
  add_library(harness_check OBJECT harness/runner.cpp)
  target_link_libraries(harness_check PRIVATE tmr::fixture)
  set_target_properties(harness_check PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
endif()

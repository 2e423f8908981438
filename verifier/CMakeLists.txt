include(GNUInstallDirs)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tm_verifier STATIC ${sources})
target_link_libraries(tm_verifier PUBLIC tm_rules m)
# The runtime's names and its half-precision conversions. Only the code under test links with it.
target_include_directories(tm_verifier PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
add_dependencies(tm_verifier tmr)

file(GLOB modules CONFIGURE_DEPENDS python/*.py python/runner/*.py)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME_WE)
  tensormod_embed(tm_verifier ${module} tm_python_${name})
endforeach()

# What `verify` compiles against is found from the program's own folder, installed or not.
set(harness_dir ${CMAKE_INSTALL_DATADIR}/tensormod/harness)
install(DIRECTORY harness/ DESTINATION ${harness_dir})
foreach(folder verifier/harness runtime runtime/fixture runtime/include)
  get_filename_component(name ${folder} NAME)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
endforeach()
foreach(kind LIBDIR INCLUDEDIR DATADIR)
  file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_${kind}})
  list(APPEND places TM_${kind}="${from_bin}")
endforeach()
set_source_files_properties(program/toolchain.c PROPERTIES
  COMPILE_DEFINITIONS "${places};TM_SANITIZE=\"${TENSORMOD_SANITIZE}\"")

# `verify --device cuda` compiles the runtime's CUDA sources, and links them with the rest of it.
set(core_object tensormod/tmr_core.o)
set(built_core ${tmr_BINARY_DIR}/${core_object})
file(MAKE_DIRECTORY ${tmr_BINARY_DIR}/tensormod)
add_custom_command(OUTPUT ${built_core} DEPENDS tmr_core $<TARGET_OBJECTS:tmr_core> COMMAND_EXPAND_LISTS
                   COMMAND ${CMAKE_C_COMPILER} -r -nostdlib $<TARGET_OBJECTS:tmr_core> -o ${built_core})
add_custom_target(tmr_core_object DEPENDS ${built_core})
add_dependencies(tm_verifier tmr_core_object)
install(FILES ${built_core} DESTINATION ${CMAKE_INSTALL_LIBDIR}/tensormod)
install(DIRECTORY ../runtime/cuda ../runtime/src DESTINATION ${CMAKE_INSTALL_DATADIR}/tensormod/runtime
        PATTERN *.c EXCLUDE)
list(GET OpenMP_C_LIB_NAMES 0 openmp)
set_source_files_properties(program/cuda_runtime.c PROPERTIES
  COMPILE_DEFINITIONS "TM_CORE_OBJECT=\"${core_object}\";TM_OPENMP=\"-l${openmp}\"")

# `verify` compiles the harness itself. This puts it under the compiler's warnings and clang-tidy.
if(TENSORMOD_TESTS)
  enable_language(CXX)
  add_library(harness_check OBJECT harness/runner.cpp harness/coverage.cpp)
  target_link_libraries(harness_check PRIVATE tmr::fixture)
  set_target_properties(harness_check PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
endif()

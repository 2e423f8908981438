pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC tm_cli PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC
  TENSORMOD="$<TARGET_FILE:tensormod>" PROJECT_ROOT="${PROJECT_SOURCE_DIR}")

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS test_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} tensormod)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "TENSORMOD_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endforeach()
# It calls the verifier itself, which finds the runtime from the program's folder.
set_target_properties(test_verify_ports PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(TENSORMOD_FUZZ "Link the fuzz targets with libFuzzer instead of their seeded driver" OFF)
foreach(name IN ITEMS fuzz_fix fuzz_views)
  add_executable(${name} fuzz/${name}.c)
  target_link_libraries(${name} PRIVATE tm_rules tmr)
  if(TENSORMOD_FUZZ)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE fuzz/seeded.c)
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()

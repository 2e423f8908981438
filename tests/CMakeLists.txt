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

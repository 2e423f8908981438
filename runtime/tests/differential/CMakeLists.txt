set(TMR_TORCH_ROOT /usr CACHE PATH "The PyTorch to compare with: the folder with include and lib")
set(TMR_TORCH_RELEASE 113 CACHE STRING "Its release, as 100 * major + minor")
set(TMR_SEQUENCES 2000 CACHE STRING "How many sequences each differential test runs")

find_library(torch_library NAMES torch_cpu caffe2 HINTS ${TMR_TORCH_ROOT}/lib NAMES_PER_DIR
             NO_CACHE REQUIRED)
find_library(c10_library c10 HINTS ${TMR_TORCH_ROOT}/lib NO_CACHE REQUIRED)

# The C++ standard that its headers demand, if they name one.
set(torch_standard 14)
file(STRINGS ${TMR_TORCH_ROOT}/include/ATen/ATen.h demand REGEX "__cplusplus < 20")
if(demand MATCHES "__cplusplus < 20([0-9][0-9])")
  set(torch_standard ${CMAKE_MATCH_1})
endif()

function(tmr_differential name)
  add_executable(tmr_${name}_replay ${name}.cpp)
  target_link_libraries(tmr_${name}_replay PRIVATE tmr_fixture)
  target_compile_definitions(tmr_${name}_replay PRIVATE RELEASE=${TMR_TORCH_RELEASE})
  target_compile_options(tmr_${name}_replay PRIVATE -O0)

  # PyTorch is not under test: its side is built quickly, and is not linted.
  add_executable(tmr_${name}_oracle ${name}.cpp)
  target_include_directories(tmr_${name}_oracle SYSTEM PRIVATE ${TMR_TORCH_ROOT}/include)
  target_link_libraries(tmr_${name}_oracle PRIVATE ${torch_library} ${c10_library})
  target_compile_definitions(tmr_${name}_oracle PRIVATE ORACLE RELEASE=${TMR_TORCH_RELEASE})
  target_compile_options(tmr_${name}_oracle PRIVATE -O0 -g0 -w -fno-sanitize=all)
  target_link_options(tmr_${name}_oracle PRIVATE -fno-sanitize=all LINKER:--allow-shlib-undefined)
  set_target_properties(tmr_${name}_oracle PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  set_target_properties(tmr_${name}_oracle PROPERTIES CXX_STANDARD ${torch_standard})

  add_test(NAME runtime.differential.${name}
           COMMAND sh -c [["$0" 0 "$2" 2>/dev/null | "$1" 0 "$2"]]
                   $<TARGET_FILE:tmr_${name}_oracle> $<TARGET_FILE:tmr_${name}_replay>
                   ${TMR_SEQUENCES})
endfunction()

tmr_differential(aten)

if(TMR_TORCH_RELEASE EQUAL 101)
  # The package includes these headers but does not ship them. The test needs nothing from them.
  foreach(header math/broadcast math/elementwise math/reduce math/transpose math/utils)
    file(CONFIGURE OUTPUT absent/caffe2/utils/${header}.h CONTENT "")
  endforeach()
  file(CONFIGURE OUTPUT absent/caffe2/utils/threadpool/ThreadPool.h
       CONTENT "namespace caffe2 { class ThreadPool {}; }")

  find_package(Protobuf 3.6 REQUIRED)
  tmr_differential(caffe2)
  target_include_directories(tmr_caffe2_oracle PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/absent)
  target_link_libraries(tmr_caffe2_oracle PRIVATE protobuf::libprotobuf)
else()
  # Later releases have no Caffe2 to compare with, but the test is still linted.
  add_library(tmr_caffe2_replay OBJECT EXCLUDE_FROM_ALL caffe2.cpp)
  target_link_libraries(tmr_caffe2_replay PRIVATE tmr_fixture)
endif()

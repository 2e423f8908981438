# Builds a list of data files into a target, as `const unsigned char NAME[]`. A zero byte ends each
# file, and another the list.

function(tensormod_embed target files name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(digits "")
  foreach(file IN LISTS files)
    file(READ ${file} own HEX)
    string(APPEND digits ${own}00)
  endforeach()
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  file(CONFIGURE OUTPUT ${name}.c CONTENT "const unsigned char ${name}[] = {${bytes}0};\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()

# Lists the objects that a set of files define, one each, so that a new file needs no wiring:
# rules/NAME.c defines `tm_rule_NAME`, and cli/command_NAME.c defines `tm_command_NAME`.

function(tensormod_add_registry target pattern header type prefix list)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    string(APPEND declarations "extern const ${type} ${prefix}${name};\n")
    string(APPEND entries "&${prefix}${name}, ")
  endforeach()
  file(CONFIGURE OUTPUT ${list}.c CONTENT
       "#include \"${header}\"\n${declarations}const ${type} *const ${list}[] = {${entries}NULL};\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${list}.c)
endfunction()

# What `cmake --install`, the wheel and the Debian package hold, beside the runtime's own files.
# Nothing records the prefix, so an installed tree can be moved.

include(GNUInstallDirs)
if(SKBUILD)
  install(TARGETS tensormod DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  install(TARGETS tensormod)
endif()

# Installs what the program prints when given the further arguments.
function(tensormod_install_output name destination)
  set(file ${PROJECT_BINARY_DIR}/share/${name})
  add_custom_command(OUTPUT ${file} COMMAND tensormod ${ARGN} > ${file} DEPENDS tensormod)
  target_sources(tensormod_help PRIVATE ${file})
  install(FILES ${file} DESTINATION ${destination})
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
add_custom_target(tensormod_help ALL)
tensormod_install_output(tensormod.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
tensormod_install_output(tensormod ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completions bash)
tensormod_install_output(tensormod.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completions fish)
tensormod_install_output(_tensormod ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completions zsh)

set(docs ${CMAKE_INSTALL_DATADIR}/doc/tensormod)
install(DIRECTORY docs/ packaging/licenses DESTINATION ${docs})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "OWNER <owner@example.org>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "codemod and static analysis for PyTorch and Caffe2 code")
set(CPACK_PACKAGE_DESCRIPTION
    "Finds layout bugs and outdated tensor APIs in C++, CUDA and Python, rewrites\nthem, and runs the code before and after on a reference runtime.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, libclang-dev, clang-format")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
include(CPack)

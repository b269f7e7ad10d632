# What `cmake --install` and CPack deliver. Nothing in it names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

set(data_dir ${CMAKE_INSTALL_BINDIR}/../share/tensorpass)
cmake_path(NORMAL_PATH data_dir)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tensorpass)

install(TARGETS tensorpass tensorpass_static EXPORT tensorpass INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY plugin/include/ TYPE INCLUDE)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(program tensorpass_cli tensorpass-editor tensorpass-upscaler tensorpass-crowd)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
    if(program STREQUAL tensorpass_cli)
      install(TARGETS ${program} EXPORT tensorpass)
    else()
      install(TARGETS ${program})
    endif()
  endif()
endforeach()

install(DIRECTORY assets/ ${PROJECT_BINARY_DIR}/share/tensorpass/samples/ DESTINATION ${data_dir}/samples OPTIONAL
        FILES_MATCHING PATTERN *.onnx PATTERN *.tpass PATTERN __pycache__ EXCLUDE)
install(DIRECTORY plugin/examples/minimal DESTINATION ${data_dir}/samples)

install(DIRECTORY editor/inspector DESTINATION ${data_dir} PATTERN CMakeLists.txt EXCLUDE)

install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# The licences of what is compiled in, as the distribution states them; docs/reference/notices.md lists all the dependencies.
foreach(package libcereal-dev libfmt-dev libxxhash-dev nlohmann-json3-dev python3-glad libcli11-dev libimgui-dev libonnx-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${package}.txt OPTIONAL)
endforeach()

install(EXPORT tensorpass NAMESPACE tensorpass:: FILE tensorpass-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/tensorpass-config.cmake.in package/tensorpass-config.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS data_dir NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/tensorpass-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/tensorpass-config.cmake
              ${PROJECT_BINARY_DIR}/package/tensorpass-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/import_model.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
list(TRANSFORM tensorpass_static_needs PREPEND -l OUTPUT_VARIABLE pc_private)
list(JOIN pc_private " " pc_private)
configure_file(${CMAKE_CURRENT_LIST_DIR}/tensorpass.pc.in package/tensorpass.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/tensorpass.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
  endif()
  set(CPACK_PACKAGE_VENDOR Tensorpass)
  set(CPACK_PACKAGE_CONTACT "The Tensorpass project")
  set(CPACK_PACKAGE_DESCRIPTION "The library and its headers, the ONNX importer, the editor and the samples.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  # A driver and the editor's fonts; and what the static library links.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libegl-mesa0, libgl1-mesa-dri, fonts-inter, fonts-dejavu-core, fonts-droid-fallback")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libxxhash-dev")
  include(CPack)
endif()

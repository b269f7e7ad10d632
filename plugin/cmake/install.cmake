# What `cmake --install` and CPack deliver. Nothing in it names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

set(data_dir ${CMAKE_INSTALL_BINDIR}/../share/tensorpass)
cmake_path(NORMAL_PATH data_dir)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tensorpass)

# `--component libraries` installs only the shared libraries, which is what a binding's package holds.
set(library_rules EXPORT tensorpass LIBRARY COMPONENT libraries RUNTIME COMPONENT libraries
                  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tensorpass tensorpass_static ${library_rules})
install(DIRECTORY plugin/include/ TYPE INCLUDE)
if(TARGET tensorpass_text)
  install(TARGETS tensorpass_text ${library_rules})
  install(DIRECTORY plugin/text/include/ TYPE INCLUDE)
endif()

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(program tensorpass_cli tensorpass-editor tensorpass-upscaler tensorpass-crowd tensorpass-faces)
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

# A host without CMake compiles share/tensorpass/inspector/*.cpp. So the inspector's sources are installed in one folder,
# and their #include lines lose the names of the subfolders.
file(GLOB_RECURSE inspector_sources CONFIGURE_DEPENDS editor/inspector/*.cpp editor/inspector/*.hpp)
list(FILTER inspector_sources EXCLUDE REGEX "/include/[^/]+$")
install(FILES ${inspector_sources} editor/inspector/inspector.cmake DESTINATION ${data_dir}/inspector)
install(DIRECTORY editor/inspector/include DESTINATION ${data_dir}/inspector)
install(CODE "set(inspector_dir [[${data_dir}/inspector]])")
install(CODE [[
  cmake_path(ABSOLUTE_PATH inspector_dir BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  file(GLOB inspector_sources "$ENV{DESTDIR}${inspector_dir}/*pp")
  foreach(source IN LISTS inspector_sources)
    file(READ "${source}" text)
    string(REGEX REPLACE "#include \"(\\.\\./|panels/|probes/|results/|support/|views/)+" "#include \"" text "${text}")
    file(WRITE "${source}" "${text}")
  endforeach()
]])

install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# The licences of what is compiled in, as the distribution states them; docs/reference/notices.md lists all the dependencies.
foreach(package libcereal-dev libfmt-dev libxxhash-dev nlohmann-json3-dev python3-glad libcli11-dev libimgui-dev libonnx-dev
                libflatbuffers-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${package}.txt OPTIONAL)
endforeach()

set(TENSORPASS_BUNDLE "" CACHE PATH "Install this folder's contents too, such as the DLLs and fonts for Windows")
if(TENSORPASS_BUNDLE)
  install(DIRECTORY ${TENSORPASS_BUNDLE}/ DESTINATION .)
endif()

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
  set(CPACK_PACKAGE_DESCRIPTION "The library and its headers, the importer, the editor and the samples.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  # A driver and the editor's fonts.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libegl-mesa0, libgl1-mesa-dri, fonts-inter, fonts-dejavu-core, fonts-droid-fallback")
  include(CPack)
endif()

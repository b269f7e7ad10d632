# What a wheel holds besides the Python sources. The folders bin and lib are laid out as in a build folder.

# A wheel cannot hold symbolic links, so each library's file has the name that it is loaded by.
set_target_properties(tensorpass tensorpass_text PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(tensorpass_cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS tensorpass tensorpass_text tensorpass_cli
        RUNTIME DESTINATION tensorpass/bin
        LIBRARY DESTINATION tensorpass/lib NAMELINK_SKIP)

# The licences of what is compiled in, as the distribution states them.
foreach(package libcereal-dev libfmt-dev libxxhash-dev nlohmann-json3-dev python3-glad libcli11-dev libonnx-dev libflatbuffers-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ${package}.txt OPTIONAL)
endforeach()

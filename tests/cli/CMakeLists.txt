tensorpass_suite(tp_importer PkgConfig::stb)
add_dependencies(test_cli tensorpass_cli)
target_compile_definitions(test_cli PRIVATE TENSORPASS_PROGRAM="$<TARGET_FILE:tensorpass_cli>")
target_link_libraries(test_cli PRIVATE tp_sound PkgConfig::tp_sound_libraries PkgConfig::webp)

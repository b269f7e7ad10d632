tensorpass_suite(tp_test_rig PkgConfig::stb ${CMAKE_DL_LIBS})
target_compile_definitions(test_guest PRIVATE TENSORPASS_LIBRARY="$<TARGET_FILE:tensorpass>")

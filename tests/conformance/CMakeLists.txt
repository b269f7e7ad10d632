tensorpass_suite(tp_test_rig tp_toolkit)
add_dependencies(test_conformance tensorpass_cli)
target_compile_definitions(test_conformance PRIVATE TENSORPASS_PROGRAM="$<TARGET_FILE:tensorpass_cli>")

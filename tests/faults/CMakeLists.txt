tensorpass_suite(tp_test_host tp_test_allocations)
add_dependencies(test_faults tensorpass_cli)
target_compile_definitions(test_faults PRIVATE TENSORPASS_PROGRAM="$<TARGET_FILE:tensorpass_cli>")

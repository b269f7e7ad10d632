tensorpass_suite(tp_ops tp_importer tp_test_rig)

add_executable(write_operator_page page/main.cpp)
set_target_properties(write_operator_page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(write_operator_page PRIVATE tp_ops)
add_test(NAME ops.page COMMAND write_operator_page --check ${PROJECT_SOURCE_DIR}/docs/reference/operators.md)
add_custom_target(operator_page write_operator_page ${PROJECT_SOURCE_DIR}/docs/reference/operators.md)

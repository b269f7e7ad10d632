find_package(rapidcheck REQUIRED)

tensorpass_suite(tp_test_rig tp_compile rapidcheck)

add_executable(test_static_host static_host.c)
set_target_properties(test_static_host PROPERTIES C_STANDARD 99 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(test_static_host PRIVATE tensorpass_static)
add_test(NAME static_host COMMAND test_static_host)

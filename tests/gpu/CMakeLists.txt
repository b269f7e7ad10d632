find_package(rapidcheck REQUIRED)

tensorpass_suite(tp_test_rig tp_compile rapidcheck)

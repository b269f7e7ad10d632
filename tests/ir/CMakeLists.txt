find_package(rapidcheck REQUIRED)

tensorpass_suite(tp_ir rapidcheck)

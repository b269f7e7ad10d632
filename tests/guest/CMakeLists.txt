tensorpass_suite(tp_test_host tp_test_allocations PkgConfig::stb)

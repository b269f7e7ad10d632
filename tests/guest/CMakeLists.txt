find_package(OpenGL REQUIRED COMPONENTS EGL)
tensorpass_suite(tp_test_host tp_toolkit tp_test_allocations PkgConfig::stb OpenGL::EGL)

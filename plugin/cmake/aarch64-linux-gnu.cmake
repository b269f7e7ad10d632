# A toolchain file: the plugin for Linux on 64-bit Arm, from Debian's g++-aarch64-linux-gnu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(TENSORPASS_HEADERS_FROM /usr/include CACHE PATH "")
# The other parts need libraries that are built for Arm.
foreach(part TOOLS EXAMPLES TEXT TESTS)
  set(TENSORPASS_${part} OFF CACHE BOOL "")
endforeach()

# A toolchain file: 64-bit Windows from Debian's MinGW-w64. The plugin needs the compiler that has POSIX threads.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(TENSORPASS_HEADERS_FROM /usr/include CACHE PATH "")
# pkg-config must see none of the build machine's libraries, only those in CMAKE_PREFIX_PATH, which are static.
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_CURRENT_LIST_DIR}/windows)
set(PKG_CONFIG_ARGN --static)

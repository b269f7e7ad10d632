# The programs that `./run test drivers` uses. CTest does not run them.
add_executable(compile_shaders compile_shaders.cpp)
target_link_libraries(compile_shaders PRIVATE tp_headless tp_glad tp_fmt)

add_executable(list_programs list_programs.cpp)
target_link_libraries(list_programs PRIVATE tp_toolkit)

add_executable(write_cases write_cases.cpp)
target_link_libraries(write_cases PRIVATE tp_toolkit)

set(programs compile_shaders list_programs write_cases)
set_target_properties(${programs} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_custom_target(driver_programs DEPENDS ${programs})

# The script `fetch` builds the stub. This target only gives clang-tidy a compile command for it.
pkg_check_modules(drm QUIET IMPORTED_TARGET libdrm)
if(drm_FOUND)
  add_library(tp_intel_stub OBJECT EXCLUDE_FROM_ALL intel_stub.c)
  target_link_libraries(tp_intel_stub PRIVATE PkgConfig::drm)
  target_compile_definitions(tp_intel_stub PRIVATE _GNU_SOURCE)
endif()

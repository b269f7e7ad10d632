# A third of a source's compile time goes on parsing the standard library and fmt, so the project's own build with GCC
# parses them once. `./run lint` compiles without this, and so still finds a missing #include.
set(precompiles OFF)
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(precompiles ON)
endif()

# tensorpass_precompiled(NAME [HEADERS header...] [LINKS target...]): makes a target that holds the usual headers and
# the given ones, compiled with the flags of what it links.
function(tensorpass_precompiled name)
  if(NOT precompiles)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LINKS")
  set(headers algorithm array cmath filesystem functional map memory numeric optional set span string unordered_map
              variant vector fmt/format.h fmt/ranges.h ${arg_HEADERS})
  list(TRANSFORM headers REPLACE "(.+)" "<\\1>")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE tp_fmt ${arg_LINKS})
  target_precompile_headers(${name} PRIVATE ${headers})
endfunction()

# tensorpass_use_precompiled(NAME target...)
function(tensorpass_use_precompiled name)
  if(NOT precompiles)
    return()
  endif()
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${name})
    target_link_libraries(${target} PRIVATE tp_fmt)
    # A program would otherwise get -fPIE, with which GCC rejects headers that were compiled for a library.
    target_compile_options(${target} PRIVATE -fPIC)
  endforeach()
endfunction()

tensorpass_precompiled(tp_precompiled)

# tensorpass_layer(NAME [USES layer...] [LINKS target...] [HIDES target...])
#
# Makes the static library tp_NAME from the folder NAME below the current one, subfolders included. USES names the layers
# that it may depend on; an #include of any other layer stops the configuration. Its users get the headers of what it
# LINKS, but not of what it HIDES.
function(tensorpass_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS;HIDES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp ${name}/*.hpp)
  add_library(tp_${name} STATIC ${sources})
  set_target_properties(tp_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(tp_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  list(TRANSFORM arg_USES PREPEND tp_ OUTPUT_VARIABLE layers)
  target_link_libraries(tp_${name} PUBLIC tp_fmt ${layers} ${arg_LINKS} PRIVATE ${arg_HIDES})
  tensorpass_use_precompiled(tp_precompiled tp_${name})
  tensorpass_check_includes("${sources}" "${name};${arg_USES}")
endfunction()

# Stops the configuration if one of the sources includes a layer that is not allowed.
function(tensorpass_check_includes sources allowed)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} lines REGEX "^#include \"(runtime|editor|plugin)/")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "^#include \"[a-z]+/([a-z]+)/.*" "\\1" layer "${line}")
      if(NOT layer IN_LIST allowed)
        message(SEND_ERROR "${source} includes the layer '${layer}', but may use only: ${allowed}")
      endif()
    endforeach()
  endforeach()
endfunction()

# Stops the configuration if a source in the folder, or below it, includes a path that matches the pattern.
function(tensorpass_forbid_includes folder pattern reason)
  file(GLOB_RECURSE sources ${folder}/*.cpp ${folder}/*.hpp)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} lines REGEX "^#include .*(${pattern})")
    if(lines)
      message(SEND_ERROR "${source} may not have ${lines}, because ${reason}")
    endif()
  endforeach()
endfunction()

# tensorpass_confine(PATTERN WHAT FOLDER...)
#
# Stops the configuration if a line of the runtime or the C API matches the pattern outside the given folders of runtime.
function(tensorpass_confine pattern what)
  file(GLOB_RECURSE sources ${PROJECT_SOURCE_DIR}/runtime/*pp ${PROJECT_SOURCE_DIR}/plugin/src/*pp)
  list(JOIN ARGN "|" folders)
  list(FILTER sources EXCLUDE REGEX "/runtime/(${folders})/")
  foreach(source IN LISTS sources)
    file(STRINGS ${source} lines REGEX "${pattern}")
    if(lines)
      message(SEND_ERROR "${source} has ${what}, which belongs in runtime/${folders}: ${lines}")
    endif()
  endforeach()
endfunction()

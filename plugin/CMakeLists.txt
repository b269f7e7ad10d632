add_subdirectory(headless)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/*.hpp)
tensorpass_check_includes("${sources}" "src;model;asset;ir;ops;kernels;gl;graph;compile;execute;headless")
add_library(tp_plugin OBJECT ${sources})
target_include_directories(tp_plugin PUBLIC include)
target_link_libraries(tp_plugin PRIVATE tp_execute)
tensorpass_use_precompiled(tp_precompiled tp_plugin)

add_library(tensorpass SHARED $<TARGET_OBJECTS:tp_plugin>)
target_link_libraries(tensorpass PRIVATE tp_execute tp_headless)
set_target_properties(tensorpass PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
tensorpass_export(tensorpass include/tensorpass.h include/tensorpass_inspect.h)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Hidden visibility still lets the standard library's templates out.
  target_link_options(tensorpass PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
endif()

# One archive that holds every layer, so that a host links a single file.
set(layers model asset ir ops kernels gl graph compile execute shaders glad fmt headless plugin)
list(TRANSFORM layers REPLACE "(.+)" "$<TARGET_OBJECTS:tp_\\1>")
add_library(tensorpass_static STATIC ${layers})
set_target_properties(tensorpass_static PROPERTIES OUTPUT_NAME tensorpass LINKER_LANGUAGE CXX)
if(MSVC) # The DLL's import library is tensorpass.lib.
  set_target_properties(tensorpass_static PROPERTIES PREFIX lib)
endif()
target_link_libraries(tensorpass_static INTERFACE
  "$<BUILD_INTERFACE:Threads::Threads;${CMAKE_DL_LIBS}>"
  "$<INSTALL_INTERFACE:${tensorpass_static_needs}>")

foreach(library tensorpass tensorpass_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  add_library(tensorpass::${library} ALIAS ${library})
endforeach()

if(TENSORPASS_TOOLS OR TENSORPASS_EXAMPLES)
  add_subdirectory(sound)
endif()
if(TENSORPASS_TEXT OR TENSORPASS_TOOLS OR TENSORPASS_EXAMPLES)
  add_subdirectory(text)
endif()

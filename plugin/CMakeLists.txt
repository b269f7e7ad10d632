find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/*.hpp)
tensorpass_check_includes("${sources}" "src;model;asset;ir;ops;kernels;gl;graph;compile;execute")
add_library(tp_plugin OBJECT ${sources})
target_include_directories(tp_plugin PUBLIC include)
target_link_libraries(tp_plugin PRIVATE tp_execute)
target_compile_definitions(tp_plugin PRIVATE TP_BUILD_SHARED)

add_library(tensorpass SHARED $<TARGET_OBJECTS:tp_plugin>)
target_link_libraries(tensorpass PRIVATE tp_execute)
set_target_properties(tensorpass PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Hidden visibility still lets the standard library's templates out.
  target_link_options(tensorpass PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
endif()

# One archive that holds every layer, so that a host links a single file.
set(layers model asset ir ops kernels gl graph compile execute shaders glad plugin)
list(TRANSFORM layers REPLACE "(.+)" "$<TARGET_OBJECTS:tp_\\1>")
add_library(tensorpass_static STATIC ${layers})
target_link_libraries(tensorpass_static PRIVATE fmt::fmt PkgConfig::xxhash Threads::Threads)
set_target_properties(tensorpass_static PROPERTIES OUTPUT_NAME tensorpass LINKER_LANGUAGE CXX)

foreach(library tensorpass tensorpass_static)
  target_include_directories(${library} PUBLIC include)
  add_library(tensorpass::${library} ALIAS ${library})
endforeach()

if(TENSORPASS_TOOLS OR TENSORPASS_EXAMPLES)
  add_subdirectory(headless)
endif()

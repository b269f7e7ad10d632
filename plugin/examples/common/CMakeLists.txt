find_package(CLI11 REQUIRED)
find_package(glfw3 REQUIRED)
pkg_check_modules(example_ui REQUIRED IMPORTED_TARGET imgui stb)

add_library(tp_example_gl STATIC graphics.cpp)
target_include_directories(tp_example_gl PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tp_example_gl PUBLIC tp_glad)

# Each shader becomes a string literal to #include.
foreach(shader scene_common.glsl scene.vert scene.frag)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shader})
  file(READ ${shader} glsl)
  file(CONFIGURE OUTPUT ${shader}.inc CONTENT "R\"glsl(@glsl@)glsl\"\n" @ONLY)
endforeach()
add_library(tp_example_scene STATIC scene.cpp)
target_include_directories(tp_example_scene PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tp_example_scene PUBLIC tp_example_gl)

add_library(tp_example_host STATIC options.cpp screenshot.cpp window.cpp)
target_compile_definitions(tp_example_host PUBLIC TENSORPASS_SAMPLE_DIR="${TENSORPASS_SAMPLE_DIR}")
target_link_libraries(tp_example_host
  PUBLIC tp_example_gl PkgConfig::example_ui
  PRIVATE tp_headless tp_model glfw CLI11::CLI11 ${CMAKE_DL_LIBS})

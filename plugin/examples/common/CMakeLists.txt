find_package(CLI11 REQUIRED)
find_package(glfw3 REQUIRED)

add_library(tp_example_gl STATIC graphics.cpp)
target_include_directories(tp_example_gl PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tp_example_gl PUBLIC tp_glad)

add_library(tp_example_scene STATIC scene.cpp)
tensorpass_embed_shaders(tp_example_scene scene_common.glsl scene.vert scene.frag)
target_link_libraries(tp_example_scene PUBLIC tp_example_gl)

add_library(tp_example_host STATIC options.cpp samples.cpp screenshot.cpp window.cpp)
target_link_libraries(tp_example_host
  PUBLIC tp_example_gl tp_imgui PkgConfig::stb
  PRIVATE tp_headless tp_model glfw CLI11::CLI11 ${CMAKE_DL_LIBS})

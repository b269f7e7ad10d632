find_package(glfw3 REQUIRED)
find_package(Fontconfig REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
tensorpass_check_includes("${sources}" "app;inspector;cli;importer;model;asset;ops;headless;examples")
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tp_editor STATIC ${sources})
target_link_libraries(tp_editor
  PUBLIC tp_inspector tp_cli_core tp_example_scene
  PRIVATE tp_example_host glfw Fontconfig::Fontconfig)

add_executable(tensorpass-editor main.cpp)
target_compile_definitions(tensorpass-editor PRIVATE TENSORPASS_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorpass-editor PRIVATE tp_editor CLI11::CLI11)

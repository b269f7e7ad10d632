find_package(glfw3 REQUIRED)
pkg_check_modules(sdl2 REQUIRED sdl2) # For tp_audio.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
tensorpass_check_includes("${sources}" "app;toolkit;inspector;importer;model;asset;ops;headless;demo;sound")
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tp_editor STATIC ${sources})
target_link_libraries(tp_editor
  PUBLIC tp_inspector tp_toolkit tp_toolkit_window tp_demo
  PRIVATE glfw tp_audio)
if(NOT WIN32)
  find_package(Fontconfig REQUIRED)
  target_link_libraries(tp_editor PRIVATE Fontconfig::Fontconfig)
endif()
tensorpass_use_precompiled(tp_precompiled tp_editor)

add_executable(tensorpass-editor WIN32 main.cpp)
target_compile_definitions(tensorpass-editor PRIVATE TENSORPASS_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorpass-editor PRIVATE tp_editor CLI11::CLI11)
target_link_options(tensorpass-editor PRIVATE $<$<BOOL:${MSVC}>:/ENTRY:mainCRTStartup>)
tensorpass_program(tensorpass-editor)

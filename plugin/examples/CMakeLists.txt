file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
tensorpass_check_includes("${sources}" "examples;demo;headless;sound;model")

add_subdirectory(common)
add_subdirectory(minimal)

add_executable(tensorpass-crowd crowd/main.cpp)
tensorpass_embed_shaders(tensorpass-crowd crowd/crowd.glsl)
target_link_libraries(tensorpass-crowd PRIVATE tensorpass tp_example_host)

add_executable(tensorpass-faces faces/main.cpp)
tensorpass_embed_shaders(tensorpass-faces faces/faces.glsl)
target_link_libraries(tensorpass-faces PRIVATE tensorpass tp_example_host PkgConfig::stb)

add_executable(tensorpass-upscaler upscaler/main.cpp)
target_link_libraries(tensorpass-upscaler PRIVATE tensorpass tp_example_host tp_inspector)
tensorpass_program(tensorpass-crowd tensorpass-faces tensorpass-upscaler)

if(TARGET PkgConfig::tp_sdl)
  add_executable(tensorpass-sdl sdl/main.cpp)
  target_link_libraries(tensorpass-sdl PRIVATE tensorpass tp_demo PkgConfig::tp_sdl)
endif()

# eSpeak NG is under the GPL, so this example is neither installed nor packaged.
find_package(PkgConfig REQUIRED)
pkg_check_modules(tp_talk_libraries QUIET IMPORTED_TARGET sdl2 espeak-ng)
# A compiler with a root of its own, such as conda-forge's, does not see the system's headers that pkg-config does.
if(tp_talk_libraries_FOUND)
  include(CheckIncludeFile)
  set(CMAKE_REQUIRED_INCLUDES ${tp_talk_libraries_INCLUDE_DIRS})
  check_include_file(espeak-ng/speak_lib.h tp_sees_espeak)
endif()
if(tp_talk_libraries_FOUND AND tp_sees_espeak)
  file(GLOB talk_sources CONFIGURE_DEPENDS talk/*.cpp)
  add_executable(tensorpass-talk ${talk_sources})
  target_link_libraries(tensorpass-talk PRIVATE tensorpass::text tp_example_host tp_sound tp_audio tp_json PkgConfig::tp_talk_libraries)
endif()

find_package(OpenSceneGraph QUIET COMPONENTS osgDB osgGA osgViewer)
if(OpenSceneGraph_FOUND)
  add_executable(tensorpass-osg osg/main.cpp)
  target_include_directories(tensorpass-osg SYSTEM PRIVATE ${OPENSCENEGRAPH_INCLUDE_DIRS})
  target_link_libraries(tensorpass-osg PRIVATE tensorpass ${OPENSCENEGRAPH_LIBRARIES})
endif()

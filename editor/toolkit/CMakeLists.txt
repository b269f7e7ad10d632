file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
file(GLOB window_sources CONFIGURE_DEPENDS window/*.cpp window/*.hpp)
file(GLOB picture_sources CONFIGURE_DEPENDS files/pictures/*.cpp files/pictures/*.hpp)
list(REMOVE_ITEM sources ${window_sources} ${picture_sources})

# The decoders of pictures are a library of their own, so that OpenEXR's compiler flags reach no other file.
tensorpass_check_includes("${picture_sources}" "toolkit;model")
add_library(tp_picture_formats STATIC ${picture_sources})
target_link_libraries(tp_picture_formats PUBLIC tp_model PRIVATE PkgConfig::stb PkgConfig::webp PkgConfig::openexr)

tensorpass_check_includes("${sources}" "toolkit;importer;model;asset;ir;ops;headless;sound;inspector")
tensorpass_forbid_includes(. "inspector/[^r]" "of the inspector, only results/ needs no Dear ImGui")
add_library(tp_toolkit STATIC ${sources})
target_link_libraries(tp_toolkit PUBLIC tp_importer tensorpass tensorpass::text tp_sound tp_glad tp_headless PkgConfig::stb)
target_link_libraries(tp_toolkit PUBLIC tp_results PRIVATE tp_picture_formats)
tensorpass_use_precompiled(tp_precompiled tp_toolkit)

# The window is a library of its own, so that the command line needs neither GLFW nor Dear ImGui.
if(TENSORPASS_EDITOR)
  find_package(glfw3 REQUIRED)
  tensorpass_check_includes("${window_sources}" "toolkit;model;headless;demo")
  add_library(tp_toolkit_window STATIC ${window_sources})
  target_link_libraries(tp_toolkit_window PUBLIC tensorpass tp_demo tp_imgui PRIVATE tp_model tp_headless glfw ${CMAKE_DL_LIBS})
endif()

# Dear ImGui with its GLFW and OpenGL back ends, as the target tp_imgui. It has no package file of its own, and
# distributions do not agree on one.
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET GLOBAL stb) # Debian's build leaves stb's code out.
find_path(IMGUI_INCLUDE_DIR imgui.h PATH_SUFFIXES imgui REQUIRED)
find_library(IMGUI_LIBRARY imgui REQUIRED)
add_library(tp_imgui INTERFACE)
target_include_directories(tp_imgui SYSTEM INTERFACE ${IMGUI_INCLUDE_DIR} ${IMGUI_INCLUDE_DIR}/backends)
target_link_libraries(tp_imgui INTERFACE ${IMGUI_LIBRARY} PkgConfig::stb)

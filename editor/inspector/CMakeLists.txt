find_package(PkgConfig REQUIRED)
pkg_check_modules(graphviz REQUIRED IMPORTED_TARGET GLOBAL libgvc)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
tensorpass_check_includes("${sources}" "inspector")
add_library(tp_inspector STATIC ${sources})
target_include_directories(tp_inspector PUBLIC ${PROJECT_SOURCE_DIR} include)
target_compile_definitions(tp_inspector PRIVATE TENSORPASS_GRAPHVIZ)
target_link_libraries(tp_inspector PUBLIC tensorpass tp_imgui Threads::Threads PRIVATE PkgConfig::graphviz)

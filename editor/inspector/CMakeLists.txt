file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
# Hosts compile these sources outside this project, so they include each other by relative paths, and nothing else of ours
# but the public headers.
tensorpass_forbid_includes(. "(runtime|editor|plugin)/|\\.\\./(\\.\\.|app|cli|importer|toolkit)/" "hosts get this folder alone")
tensorpass_forbid_includes(probes "panels/|views/|imgui|widgets" "probes do not draw")
tensorpass_forbid_includes(support "panels/|views/|probes/" "the other folders build on this one")
list(FILTER sources EXCLUDE REGEX "/inspector/(results/[^/]+|probes/values.cpp|support/text.cpp)$") # These are in tp_results.
add_library(tp_inspector STATIC ${sources})
target_include_directories(tp_inspector PUBLIC ${PROJECT_SOURCE_DIR} include)
target_link_libraries(tp_inspector PUBLIC tensorpass tp_imgui Threads::Threads tp_results)
if(NOT WIN32) # Without Graphviz, the inspector places the nodes by itself.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(graphviz REQUIRED IMPORTED_TARGET GLOBAL libgvc)
  target_compile_definitions(tp_inspector PRIVATE TENSORPASS_GRAPHVIZ)
  target_link_libraries(tp_inspector PRIVATE PkgConfig::graphviz)
endif()
tensorpass_use_precompiled(tp_precompiled tp_inspector)

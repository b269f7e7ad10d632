# What a result means, with no Dear ImGui in it, so that the command line can use it without the editor.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
tensorpass_forbid_includes(. "panels/|views/|imgui|widgets|probes/[^v]" "the command line links this folder alone")
add_library(tp_results STATIC ${sources} ../probes/values.cpp ../support/text.cpp)
target_include_directories(tp_results PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tp_results PUBLIC tensorpass)
tensorpass_use_precompiled(tp_precompiled tp_results)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
tensorpass_check_includes("${sources}" "cli;toolkit;importer;model;asset;ir;ops;sound")

add_executable(tensorpass_cli ${sources})
set_target_properties(tensorpass_cli PROPERTIES OUTPUT_NAME tensorpass EXPORT_NAME cli)
add_executable(tensorpass::cli ALIAS tensorpass_cli)
target_compile_definitions(tensorpass_cli PRIVATE TENSORPASS_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorpass_cli PRIVATE tp_toolkit CLI11::CLI11)
tensorpass_use_precompiled(tp_precompiled tensorpass_cli)

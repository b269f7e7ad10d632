find_package(PkgConfig REQUIRED)
# Since version 22, only Protobuf's own package file knows what it must be linked with.
set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)
find_package(Protobuf REQUIRED GLOBAL)
find_package(ONNX REQUIRED GLOBAL)
if(NOT TARGET ONNX::onnx_proto) # Debian 12's has no namespace.
  add_library(ONNX::onnx_proto ALIAS onnx_proto)
endif()
find_package(CLI11 REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET GLOBAL stb)

tensorpass_layer(importer USES model asset ir ops LINKS ONNX::onnx_proto protobuf::libprotobuf tp_json)

# Everything of the command line but its argument parsing is a library, so that tests can run cases in their own process.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp cli/*.hpp)
tensorpass_check_includes("${cli_sources}" "cli;importer;model;asset;ir;ops;headless")
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tp_cli_core STATIC ${cli_sources})
target_link_libraries(tp_cli_core PUBLIC tp_importer tensorpass tp_glad tp_headless PkgConfig::stb)

add_executable(tensorpass_cli cli/main.cpp)
set_target_properties(tensorpass_cli PROPERTIES OUTPUT_NAME tensorpass EXPORT_NAME cli)
add_executable(tensorpass::cli ALIAS tensorpass_cli)
target_compile_definitions(tensorpass_cli PRIVATE TENSORPASS_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorpass_cli PRIVATE tp_cli_core CLI11::CLI11)

# The editor feeds models the examples' scene.
if(TENSORPASS_EXAMPLES)
  add_subdirectory(inspector)
  add_subdirectory(app)
endif()

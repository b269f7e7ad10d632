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
tensorpass_forbid_includes(importer/edits "onnx/|protobuf/" "every source format shares the edits")

add_subdirectory(toolkit)
add_subdirectory(cli)
if(TENSORPASS_EDITOR)
  add_subdirectory(app)
endif()

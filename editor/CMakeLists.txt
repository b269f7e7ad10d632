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
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
pkg_check_modules(webp REQUIRED IMPORTED_TARGET GLOBAL libwebp libwebpdemux)
pkg_check_modules(openexr REQUIRED IMPORTED_TARGET GLOBAL OpenEXR)
# libcsv has no package file.
find_library(CSV_LIBRARY csv REQUIRED)

# The readers of TFLite's tables are generated from our schemas. The object API is for the tests, which write such files.
find_program(FLATC_PROGRAM flatc REQUIRED)
pkg_check_modules(flatbuffers REQUIRED IMPORTED_TARGET GLOBAL flatbuffers)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(schemas ${CMAKE_CURRENT_SOURCE_DIR}/importer/tflite/tflite.fbs ${CMAKE_CURRENT_SOURCE_DIR}/importer/tflite/tflite_metadata.fbs)
add_custom_command(
  OUTPUT ${generated}/tflite_generated.h ${generated}/tflite_metadata_generated.h
  COMMAND ${FLATC_PROGRAM} --cpp --scoped-enums --gen-object-api -o ${generated} ${schemas}
  DEPENDS ${schemas}
  VERBATIM)
add_library(tp_tflite_schema INTERFACE ${generated}/tflite_generated.h ${generated}/tflite_metadata_generated.h)
target_include_directories(tp_tflite_schema SYSTEM INTERFACE ${generated})
target_link_libraries(tp_tflite_schema INTERFACE PkgConfig::flatbuffers)

tensorpass_layer(importer USES model asset ir ops
                 LINKS ONNX::onnx_proto protobuf::libprotobuf tp_json tp_tflite_schema PkgConfig::libzip HIDES ${CSV_LIBRARY})
add_dependencies(tp_importer tp_tflite_schema)
foreach(folder edits fitting)
  tensorpass_forbid_includes(importer/${folder} "onnx/|protobuf/|tflite" "every source format shares the edits")
endforeach()

add_subdirectory(toolkit)
add_subdirectory(cli)
if(TENSORPASS_EDITOR)
  add_subdirectory(app)
endif()

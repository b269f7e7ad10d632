find_package(Protobuf REQUIRED GLOBAL)
find_package(ONNX REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)

tensorpass_layer(importer USES model asset ir ops LINKS onnx_proto nlohmann_json::nlohmann_json)

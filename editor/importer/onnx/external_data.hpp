#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "editor/importer/expansion.hpp"

namespace tp::importer {

/// Reads the data that a model's tensors keep in other files. Those files must be in the model's folder or below it.
class ExternalData {
public:
    /// Each file raises the limit in `expansion`, and every byte that is read counts against it.
    ExternalData(std::filesystem::path model, Expansion& expansion) : model_(std::move(model)), expansion_(expansion) {}

    /// Reads one tensor's data. Its size is checked against `expected` only if its type is supported, since the size of
    /// other types is not known.
    std::vector<std::byte> read(const onnx::TensorProto& proto, uint64_t expected);

private:
    struct File {
        std::filesystem::path path;
        uint64_t size = 0;
    };

    const File& find(const std::string& location);

    std::filesystem::path model_;
    Expansion& expansion_;
    std::map<std::string, File> by_location_;
    std::set<std::filesystem::path> counted_;
};

}  // namespace tp::importer

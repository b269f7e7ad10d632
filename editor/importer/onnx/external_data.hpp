#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "editor/importer/expansion.hpp"

namespace tp::importer {

/// The data that a model's tensors keep in other files, which must lie in one folder or below it.
class ExternalData {
public:
    /// Each file adds to `expansion`, and all that is read is charged to it.
    ExternalData(std::filesystem::path folder, Expansion& expansion)
        : folder_(std::move(folder)), expansion_(expansion) {}

    /// `expected` counts only for a supported type: the size of any other is not known.
    std::vector<std::byte> read(const onnx::TensorProto& proto, uint64_t expected);

private:
    struct File {
        std::filesystem::path path;
        uint64_t size = 0;
    };

    const File& find(const std::string& location);

    std::filesystem::path folder_;
    Expansion& expansion_;
    std::map<std::string, File> by_location_;
    std::set<std::filesystem::path> counted_;
};

}  // namespace tp::importer

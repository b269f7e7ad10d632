#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <optional>

#include "runtime/model/array.hpp"

// ONNX's tensors to arrays, in each of the ways that ONNX stores them.
namespace tp::importer {

/// Protobuf cannot parse a larger message.
constexpr uint64_t kMaxProtoBytes = (uint64_t{1} << 31) - 1;

/// External data must lie in `folder` or below it; with no folder it is refused. A type that is not supported keeps
/// ONNX's raw layout, and strings are stored one after another, each with a terminating zero.
Array to_array(const onnx::TensorProto& proto, const std::optional<std::filesystem::path>& folder);

/// The dense form. Refuses one of more than `max_bytes`, since a tiny file can describe a huge tensor.
Array to_array(const onnx::SparseTensorProto& proto, const std::filesystem::path& folder, uint64_t max_bytes);

}  // namespace tp::importer

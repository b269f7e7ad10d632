#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/model/array.hpp"

// The stored model as plain data: device-neutral, at the level of ONNX operators.
namespace tp {

/// An index into Model::tensors.
using TensorIndex = uint32_t;

/// Input and Output are the main graph's. A tensor that is an output and also an input or initializer keeps the latter
/// kind: Graph::outputs is the authority. Empty stands for an omitted optional input or output.
enum class TensorKind : uint8_t { Input, Output, Intermediate, Initializer, Empty };

/// A number (0 included), or free: then `symbol` may name it.
struct Dimension {
    static constexpr int64_t kFree = -1;
    int64_t size = kFree;
    std::string symbol;

    bool is_free() const { return size < 0; }
    bool operator==(const Dimension&) const = default;
};

/// Where an image tensor keeps its channels. It says what the axes mean; data is always row-major.
enum class TensorLayout : uint8_t { Unspecified, Nchw, Nhwc };

/// real = (stored - zero point) * scale.
struct Quantisation {
    enum class Kind : uint8_t { None, PerTensor, PerChannel, PerBlock };
    Kind kind = Kind::None;
    std::vector<float> scales;
    std::vector<int32_t> zero_points;
    int32_t axis = 0;
    int64_t block_size = 0;
    float real_min = 0;
    float real_max = 0;

    bool operator==(const Quantisation&) const = default;
};

struct Tensor {
    std::string name;
    TensorKind kind = TensorKind::Intermediate;
    /// For outputs and intermediates, type and shape are hints and may be missing or wrong: lowering decides.
    ElementType type = ElementType::Undefined;
    std::optional<std::vector<Dimension>> shape;
    TensorLayout layout = TensorLayout::Unspecified;
    Quantisation quantisation;
    /// An initializer's bytes in Model::blob.
    uint64_t offset = 0;
    uint64_t size = 0;

    bool operator==(const Tensor&) const = default;
};

/// A tensor attribute: an initializer's row in the table.
struct TensorRef {
    TensorIndex index = 0;
    bool operator==(const TensorRef&) const = default;
};

/// A subgraph attribute: an index into Model::graphs.
struct GraphRef {
    uint32_t index = 0;
    bool operator==(const GraphRef&) const = default;
};

using AttributeValue =
    std::variant<int64_t, float, std::string, TensorRef, GraphRef, std::vector<int64_t>, std::vector<float>,
                 std::vector<std::string>, std::vector<TensorRef>, std::vector<GraphRef>>;

struct Attribute {
    std::string name;
    AttributeValue value;

    bool operator==(const Attribute&) const = default;
};

struct Operator {
    std::string name;
    std::string type;
    /// Empty for ONNX's own operators.
    std::string domain;
    /// The model's opset for the domain.
    int64_t version = 0;
    std::vector<TensorIndex> inputs;
    std::vector<TensorIndex> outputs;
    std::vector<Attribute> attributes;

    /// Null if absent.
    const AttributeValue* attribute(std::string_view attribute_name) const;
    bool operator==(const Operator&) const = default;
};

/// Operators stand in an order in which each follows those it reads. A subgraph also sees the graphs around it.
struct Graph {
    std::string name;
    std::vector<TensorIndex> inputs;
    std::vector<TensorIndex> outputs;
    std::vector<Operator> operators;

    bool operator==(const Graph&) const = default;
};

/// An input's shape as the user set it at import; the tensor table already holds the result.
struct PinnedShape {
    std::string input;
    std::vector<Dimension> shape;

    bool operator==(const PinnedShape&) const = default;
};

struct ImportSettings {
    std::string source_path;
    uint64_t source_hash = 0;
    std::vector<PinnedShape> pinned_shapes;

    bool operator==(const ImportSettings&) const = default;
};

struct Model {
    /// One table for all graphs.
    std::vector<Tensor> tensors;
    /// The main graph comes first.
    std::vector<Graph> graphs;
    ImportSettings settings;
    Bytes blob;

    const Graph& main() const { return graphs.front(); }

    /// An initializer's values, sharing the blob.
    Array initializer(TensorIndex index) const;
};

/// The shape, if it is declared and no dimension is free.
std::optional<Shape> fixed_shape(const Tensor& tensor);

/// "batchx3x?x224" would be unreadable, so shapes with free dimensions print as "[batch, 3, ?, 224]".
std::string to_string(const std::vector<Dimension>& shape);
const char* to_string(TensorKind kind);

/// "Conv 'stem'", or "Conv writing 'features'" for an operator with no name.
std::string describe(const Model& model, const Operator& op);

}  // namespace tp

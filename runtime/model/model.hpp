#pragma once

#include <array>
#include <cstdint>
#include <memory>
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
    /// If set, the tensor is narrowed: operators read and write real values of this type, and only its storage has the
    /// tensor's own. With Kind::None that is float16. Otherwise the rest merely describes what operators see.
    ElementType real_type = ElementType::Undefined;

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

    bool is_low_precision() const { return quantisation.real_type != ElementType::Undefined; }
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

/// How a picture is matched to a tensor of another size.
enum class Fit : uint8_t { Exact, Stretch, Crop, Letterbox, Pad };

/// What a model expects of a picture's numbers. AsStored leaves them as the texture holds them.
enum class ColourSpace : uint8_t { AsStored, Srgb, Linear };

/// How a tensor relates to a picture: tensor = (colour * scale - mean) / deviation, where colours run from 0 to 1.
struct ImageConvention {
    TensorLayout layout = TensorLayout::Unspecified;
    /// The first three channels are blue, green, red.
    bool bgr = false;
    /// The one channel is BT.601 luma.
    bool luma = false;
    /// The tensor's first row is the texture's last.
    bool flip = false;
    /// Colours are not clamped to 0..1.
    bool hdr = false;
    ColourSpace colour_space = ColourSpace::AsStored;
    float scale = 1;
    /// In the tensor's channel order.
    std::array<float, 4> mean{0, 0, 0, 0};
    std::array<float, 4> deviation{1, 1, 1, 1};
    Fit fit = Fit::Exact;
    /// Fit::Pad rounds free extents up to this.
    int32_t multiple = 1;

    bool operator==(const ImageConvention&) const = default;
};

/// The convention that an input or output has unless a binding gives another.
struct ImageSetting {
    std::string tensor;
    ImageConvention convention;

    bool operator==(const ImageSetting&) const = default;
};

/// After each run the output becomes the input.
struct StatePair {
    std::string output;
    std::string input;
    /// The axis of the input along which its rows (agents, streams) lie.
    int32_t batch_axis = 0;

    bool operator==(const StatePair&) const = default;
};

/// An operator that the host promises to register, and that import therefore does not refuse.
struct KeptOperator {
    std::string domain;
    std::string type;

    bool operator==(const KeptOperator&) const = default;
};

/// How a float32 model is made smaller at import.
struct Shrinking {
    /// The two for weights leave activations as they are.
    enum class Precision : uint8_t { Unchanged, Float16, Int8Weights, Int4Weights, Int8 };

    Precision precision = Precision::Unchanged;
    /// A folder of sample inputs, from the source's folder; or empty.
    std::string samples;
    /// Operators that stay as they are, each by its name or its first output's.
    std::vector<std::string> keep_float;

    bool operator==(const Shrinking&) const = default;
};

struct ImportSettings {
    std::string source_path;
    uint64_t source_hash = 0;
    std::vector<PinnedShape> pinned_shapes;
    std::vector<ImageSetting> images;
    std::vector<StatePair> state_pairs;
    std::vector<KeptOperator> kept_operators;
    Shrinking shrinking;

    bool operator==(const ImportSettings&) const = default;
};

struct CustomOperator;

struct Model {
    /// One table for all graphs.
    std::vector<Tensor> tensors;
    /// The main graph comes first.
    std::vector<Graph> graphs;
    ImportSettings settings;
    Bytes blob;
    /// Never stored: the host's definitions of the kept operators, attached when it loads the model.
    std::vector<std::shared_ptr<const CustomOperator>> custom_operators;

    const Graph& main() const { return graphs.front(); }

    /// An initializer's stored values, sharing the blob; those of four bits are copied, a byte each.
    Array initializer(TensorIndex index) const;
};

/// The shape, if it is declared and no dimension is free.
std::optional<Shape> fixed_shape(const Tensor& tensor);

/// "batchx3x?x224" would be unreadable, so shapes with free dimensions print as "[batch, 3, ?, 224]".
std::string to_string(const std::vector<Dimension>& shape);
const char* to_string(TensorKind kind);

/// Whether the host supplies this operator, even if Tensorpass has one of that name.
bool is_kept(const Model& model, const Operator& op);

/// "Conv 'stem'", or "Conv writing 'features'" for an operator with no name.
std::string describe(const Model& model, const Operator& op);

}  // namespace tp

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
#include "runtime/model/blob.hpp"

// The stored model as plain data. It consists of ONNX operators, and does not depend on any device.
namespace tp {

/// An index into Model::tensors.
using TensorIndex = uint32_t;

/// What a tensor is for. Input and Output refer to the main graph. An output that is also an input or an initializer
/// keeps that other kind, so use Graph::outputs to find all outputs. Empty stands for an optional input or output that
/// is omitted.
enum class TensorKind : uint8_t { Input, Output, Intermediate, Initializer, Empty };

/// One extent of a declared shape. It is either a size, which may be 0, or free, in which case `symbol` may name it.
struct Dimension {
    static constexpr int64_t kFree = -1;
    int64_t size = kFree;
    std::string symbol;

    bool is_free() const { return size < 0; }
    bool operator==(const Dimension&) const = default;
};

/// Whether all dimensions that have this one's symbol must have the same extent. That is not so for "?" and "None",
/// which exporters write for any free dimension.
inline bool names_one_extent(const Dimension& dimension) {
    return dimension.is_free() && !dimension.symbol.empty() && dimension.symbol != "?" && dimension.symbol != "None";
}

/// Which axis of an image tensor holds the channels. This only gives the axes a meaning; data is always row-major.
enum class TensorLayout : uint8_t { Unspecified, Nchw, Nhwc };

/// How a tensor's quantised values relate to real ones: real = (quantised - zero point) * scale.
struct Quantisation {
    enum class Kind : uint8_t { None, PerTensor, PerChannel, PerBlock };
    Kind kind = Kind::None;
    std::vector<float> scales;
    std::vector<int32_t> zero_points;
    int32_t axis = 0;
    int64_t block_size = 0;
    float real_min = 0;
    float real_max = 0;
    /// If this is set, the tensor is a low-precision tensor. Operators read and write real values of this type, and
    /// only the storage has the tensor's own type, which is float16 for Kind::None. If it is not set, operators see the
    /// quantised values, and the other members only describe them.
    ElementType real_type = ElementType::Undefined;

    bool operator==(const Quantisation&) const = default;
};

struct Tensor {
    std::string name;
    TensorKind kind = TensorKind::Intermediate;
    /// For outputs and intermediates, the type and shape are hints that may be missing or wrong. Lowering finds the
    /// true ones.
    ElementType type = ElementType::Undefined;
    std::optional<std::vector<Dimension>> shape;
    TensorLayout layout = TensorLayout::Unspecified;
    Quantisation quantisation;
    /// Where an initializer's bytes lie in Model::blob.
    uint64_t offset = 0;
    uint64_t size = 0;

    bool is_low_precision() const { return quantisation.real_type != ElementType::Undefined; }
    bool operator==(const Tensor&) const = default;
};

/// An attribute that is a tensor, given as the index of an initializer in Model::tensors.
struct TensorRef {
    TensorIndex index = 0;
    bool operator==(const TensorRef&) const = default;
};

/// An attribute that is a subgraph, given as an index into Model::graphs.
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

/// The domain of the operators that import writes where ONNX has none that would do.
constexpr std::string_view kOwnDomain = "tensorpass";

struct Operator {
    std::string name;
    std::string type;
    /// Empty for ONNX's own operators.
    std::string domain;
    /// The version of the domain's operator set that the model uses.
    int64_t version = 0;
    std::vector<TensorIndex> inputs;
    std::vector<TensorIndex> outputs;
    std::vector<Attribute> attributes;

    /// Returns the attribute's value, or null if the operator does not have it.
    const AttributeValue* attribute(std::string_view attribute_name) const;
    bool operator==(const Operator&) const = default;
};

/// A list of operators, each of which comes after those whose outputs it reads. A subgraph can also read the tensors of
/// the graphs around it.
struct Graph {
    std::string name;
    std::vector<TensorIndex> inputs;
    std::vector<TensorIndex> outputs;
    std::vector<Operator> operators;

    bool operator==(const Graph&) const = default;
};

/// An input's shape as the user fixed it at import. This is only a record; Model::tensors already has that shape.
struct PinnedShape {
    std::string input;
    std::vector<Dimension> shape;

    bool operator==(const PinnedShape&) const = default;
};

/// How a picture is matched to a tensor of another size.
enum class Fit : uint8_t { Exact, Stretch, Crop, Letterbox, Pad };

/// The colour space in which a model expects a picture. AsStored leaves the numbers as the texture holds them.
enum class ColourSpace : uint8_t { AsStored, Srgb, Linear };

/// How a tensor relates to a picture: tensor = (colour * scale - mean) / deviation, where colours run from 0 to 1.
struct ImageConvention {
    TensorLayout layout = TensorLayout::Unspecified;
    /// The first three channels are blue, green, red.
    bool bgr = false;
    /// The tensor has one channel, which is BT.601 luma.
    bool luma = false;
    /// The tensor's first row is the texture's last.
    bool flip = false;
    /// Colours are not clamped to 0..1.
    bool hdr = false;
    ColourSpace colour_space = ColourSpace::AsStored;
    float scale = 1;
    /// The mean and the deviation are in the tensor's channel order.
    std::array<float, 4> mean{0, 0, 0, 0};
    std::array<float, 4> deviation{1, 1, 1, 1};
    Fit fit = Fit::Exact;
    /// Fit::Pad rounds free extents up to a multiple of this.
    int32_t multiple = 1;

    bool operator==(const ImageConvention&) const = default;
};

/// The image convention of an input or output. A binding may override it.
struct ImageSetting {
    std::string tensor;
    ImageConvention convention;

    bool operator==(const ImageSetting&) const = default;
};

/// An output whose value becomes that of an input after each run.
struct StatePair {
    std::string output;
    std::string input;
    /// The axis of the input that has an entry for each independent agent or stream.
    int32_t batch_axis = 0;

    bool operator==(const StatePair&) const = default;
};

/// The greatest length that a symbol is expected to have. Plans leave room for it from the start.
struct Reservation {
    std::string symbol;
    int64_t capacity = 0;

    bool operator==(const Reservation&) const = default;
};

/// An operator that the host promises to register as a custom operator, so that import keeps it instead of refusing it.
struct KeptOperator {
    std::string domain;
    std::string type;

    bool operator==(const KeptOperator&) const = default;
};

/// How a float32 model is made smaller at import.
struct Shrinking {
    /// Int8Weights and Int4Weights leave the activations in float32.
    enum class Precision : uint8_t { Unchanged, Float16, Int8Weights, Int4Weights, Int8 };

    Precision precision = Precision::Unchanged;
    /// A folder of sample inputs for calibration, relative to the source file's folder. It may be empty.
    std::string samples;
    /// The operators that keep their precision. Each is given by its own name or that of its first output.
    std::vector<std::string> keep_float;

    bool operator==(const Shrinking&) const = default;
};

/// How a model is fitted to a game at import. Each text is what follows a flag of `import`. The steps are taken in this
/// order, and are only a record once the graphs have been changed.
struct Fitting {
    /// From --append. A path is relative to the source file's folder.
    std::vector<std::string> appended;
    std::vector<std::string> constants;
    std::vector<std::string> tails;
    /// The names of the tensors that are the outputs. If there are none, the model keeps its own.
    std::vector<std::string> outputs;
    std::vector<std::string> heads;
    /// The path of a tokenizer.json, relative as above. The metadata has its text, under kTokenizerKey.
    std::string tokenizer;

    bool operator==(const Fitting&) const = default;
};

struct ImportSettings {
    std::string source_path;
    uint64_t source_hash = 0;
    std::vector<PinnedShape> pinned_shapes;
    std::vector<ImageSetting> images;
    std::vector<StatePair> state_pairs;
    std::vector<KeptOperator> kept_operators;
    Shrinking shrinking;
    std::vector<Reservation> reservations;
    Fitting fitting;

    bool operator==(const ImportSettings&) const = default;
};

constexpr std::string_view kTokenizerKey = "tokenizer.json";

struct MetadataEntry {
    std::string key;
    std::string value;

    bool operator==(const MetadataEntry&) const = default;
};

/// The names of the classes that an output scores, or that its elements number.
struct Labels {
    std::string output;
    std::vector<std::string> names;

    bool operator==(const Labels&) const = default;
};

/// What is known about a model beyond its computation. No result depends on it.
struct Metadata {
    std::vector<MetadataEntry> entries;
    std::vector<Labels> labels;
    /// Sentences that say where the model differs from its source.
    std::vector<std::string> notes;

    /// These return null if there is no such entry, or if the output has no labels.
    const std::string* find(std::string_view key) const;
    const Labels* labels_of(std::string_view output) const;

    bool operator==(const Metadata&) const = default;
};

struct CustomOperator;

struct Model {
    /// The tensor table, which all graphs share.
    std::vector<Tensor> tensors;
    /// The main graph comes first.
    std::vector<Graph> graphs;
    ImportSettings settings;
    Metadata metadata;
    Blob blob;
    /// The host's definitions of the kept operators. They are attached when the host loads the model, and are never
    /// stored in the asset.
    std::vector<std::shared_ptr<const CustomOperator>> custom_operators;

    const Graph& main() const { return graphs.front(); }

    /// Returns an initializer's stored values. 4-bit values are given a byte each.
    Array initializer(TensorIndex index) const;
};

/// The same for a tensor of any blob.
Array read_initializer(const Tensor& tensor, const Blob& blob);

/// Returns the tensor's shape if it is declared and has no free dimension.
std::optional<Shape> fixed_shape(const Tensor& tensor);

/// Returns text such as "1x3x224x224", or "[batch, 3, ?, 224]" if a dimension is free.
std::string to_string(const std::vector<Dimension>& shape);
const char* to_string(TensorKind kind);

/// Returns text such as "3 classes: 'cat', 'dog', 'bird'", which lists only the first few names.
std::string to_string(const Labels& labels);

/// Returns true if the host supplies this operator, which it may do even if Tensorpass has one of the same name.
bool is_kept(const Model& model, const Operator& op);

/// Names an operator for a message: "Conv 'stem'", or "Conv writing 'features'" if the operator has no name.
std::string describe(const Model& model, const Operator& op);

}  // namespace tp

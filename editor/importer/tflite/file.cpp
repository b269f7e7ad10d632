#include "editor/importer/tflite/file.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/model/quantisation.hpp"

namespace tp::importer::tflite {
namespace {

using enum ElementType;
using Kind = Quantisation::Kind;

const fb::Model& verified(const Bytes& bytes) {
    // A larger file keeps its weights after the FlatBuffer.
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()),
                                   std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
    if (!fb::VerifyModelBuffer(verifier))
        fail(Fault::BadModel, "this TFLite model is cut short or damaged; copy or convert it again");
    return *fb::GetModel(bytes.data());
}

ElementType element_type(fb::TensorType type) {
    // The types that cannot run keep ONNX's numbers, by which they are refused.
    constexpr auto kString = static_cast<ElementType>(8);
    constexpr auto kComplex64 = static_cast<ElementType>(14);
    constexpr auto kComplex128 = static_cast<ElementType>(15);
    constexpr std::array kTypes{Float32,   Float16,    Int32,  Uint8,   Int64,       kString, Bool,
                                Int16,     kComplex64, Int8,   Float64, kComplex128, Uint64,  Undefined,
                                Undefined, Uint32,     Uint16, Int4,    Float32};
    return static_cast<uint8_t>(type) < kTypes.size() ? kTypes[static_cast<uint8_t>(type)] : Undefined;
}

Quantisation quantisation_of(const fb::Tensor& tensor, Expansion& expansion) {
    const fb::QuantizationParameters* given = tensor.quantization();
    if (given != nullptr && given->details_type() != 0)
        fail(Fault::Unsupported,
             "tensor {} is quantised in blocks, or in a custom way; convert it with a scale for each tensor or channel",
             quote(text(tensor.name())));
    const int64_t count = given == nullptr ? 0 : length(given->scale());
    if (count == 0 || (count == 1 && given->scale()->Get(0) == 0)) return {};
    expansion.spend(8 * (count + length(given->zero_point())), "its scales and zero points");
    Quantisation quantisation{count == 1 ? Kind::PerTensor : Kind::PerChannel};
    // Some converters give a channel of zeros the scale 0, and a list the axis of the weights that it belongs to.
    for (const float scale : *given->scale())
        quantisation.scales.push_back(scale == 0 ? std::numeric_limits<float>::min() : scale);
    if (count > 1 && length(tensor.shape()) > 1) quantisation.axis = given->quantized_dimension();
    const Shape zeros = numbers(given->zero_point());
    if (std::ranges::count(zeros, 0) != std::ssize(zeros)) {
        for (const int64_t zero : zeros)
            quantisation.zero_points.push_back(static_cast<int32_t>(std::clamp<int64_t>(zero, INT32_MIN, INT32_MAX)));
        if (zeros.size() == 1) quantisation.zero_points.resize(count, int32_t{quantisation.zero_points[0]});
    }
    quantisation.real_type = Float32;
    return quantisation;
}

/// Converts a list of wide integers to real values.
Array real_bias(const Array& values, const Quantisation& quantisation) {
    const std::vector<float>& scales = quantisation.scales;
    if (!quantisation.zero_points.empty() || (scales.size() != 1 && std::ssize(scales) != values.count()))
        reject("a bias has scales or zero points that do not fit it");
    std::vector<double> reals = values.reals();
    for (size_t i = 0; i < reals.size(); ++i) reals[i] *= scales[i % scales.size()];
    return Array::from_doubles(Float32, values.shape, reals);
}

}  // namespace

File::File(Bytes contents, Expansion& limit) : bytes(std::move(contents)), model(verified(bytes)), expansion(limit) {}

Bytes File::range(uint64_t offset, uint64_t size) const {
    if (offset > bytes.size() || size > bytes.size() - offset)
        fail(Fault::BadModel, "it needs {} bytes at offset {}, but has only {}; copy the file again", size, offset,
             bytes.size());
    return bytes.slice(offset, size);
}

Bytes File::part(const flatbuffers::Vector<uint8_t>* list) const {
    return list == nullptr ? Bytes()
                           : range(reinterpret_cast<const std::byte*>(list->data()) - bytes.data(), list->size());
}

Bytes File::buffer(uint32_t index) const {
    if (index == 0 && length(model.buffers()) == 0) return {};
    const fb::Buffer& found = entry(model.buffers(), index, "buffer");
    return found.offset() > 1 ? range(found.offset(), found.size()) : part(found.data());
}

Bytes File::custom_options(const fb::Operator& op) const {
    return op.large_custom_options_offset() > 1
               ? range(op.large_custom_options_offset(), op.large_custom_options_size())
               : part(op.custom_options());
}

fb::BuiltinOperator File::code_of(const fb::Operator& op) const {
    // Old files have only the first of these fields, and it cannot hold the newer codes.
    const fb::OperatorCode& code = entry(model.operator_codes(), op.opcode_index(), "operator code");
    return std::max(static_cast<fb::BuiltinOperator>(code.deprecated_builtin_code()), code.builtin_code());
}

std::string File::name_of(const fb::Operator& op) const {
    const fb::BuiltinOperator code = code_of(op);
    const std::string_view name = code == fb::BuiltinOperator::CUSTOM
                                      ? text(model.operator_codes()->Get(op.opcode_index())->custom_code())
                                      : fb::EnumNameBuiltinOperator(code);
    expansion.spend(name.size(), "its names");
    return name.empty() ? fmt::format("OPERATOR_{}", static_cast<int>(code)) : std::string(name);
}

Tensor File::describe(const fb::Tensor& tensor) const {
    expansion.spend(sizeof(Tensor) + text(tensor.name()).size(), "its tensors");
    Tensor row{std::string(text(tensor.name())), TensorKind::Intermediate, element_type(tensor.type())};
    if (row.name.empty()) row.name = "tensor";
    const auto* extents =
        length(tensor.shape_signature()) == length(tensor.shape()) ? tensor.shape_signature() : tensor.shape();
    if (length(extents) > kMaxRank)
        fail(Fault::Unsupported, "tensor {} has rank {}, past the limit of {}; merge some of its axes", quote(row.name),
             length(extents), kMaxRank);
    row.shape.emplace();
    for (const int64_t extent : numbers(extents))
        row.shape->push_back(extent >= 0 ? Dimension{extent, ""}
                                         : Dimension{Dimension::kFree, row.shape->empty() ? "batch" : ""});
    if (is_nibble(row.type) || (is_integer(row.type) && element_size(row.type) <= 2))
        row.quantisation = quantisation_of(tensor, expansion);
    validate_quantisation(row);
    if (row.is_low_precision()) set_real_range(row);
    return row;
}

std::optional<Weights> File::weights(const fb::Tensor& tensor) const {
    if (tensor.external_buffer() != 0)
        fail(Fault::Unsupported, "tensor {} has its data in another file; convert the model with its weights inside",
             quote(text(tensor.name())));
    Bytes data = buffer(tensor.buffer());
    if (data.size() == 0 && tensor.sparsity() == nullptr) return std::nullopt;
    const Tensor row = describe(tensor);
    const Shape shape = numbers(tensor.shape());
    const int64_t count = element_count(shape);
    const bool widens = tensor.type() == fb::TensorType::BFLOAT16;
    const int64_t width = widens ? 2 : element_size(row.type);
    if (width == 0 && (!is_nibble(row.type) || !row.is_low_precision() || tensor.sparsity() != nullptr))
        fail(Fault::Unsupported, "the constant {} is of the type {}, which is not supported", quote(row.name),
             fb::EnumNameTensorType(tensor.type()));
    expansion.spend(data.size(), "its constants");
    if (tensor.sparsity() != nullptr) {
        const std::vector<int32_t>& zeros = row.quantisation.zero_points;
        if (zeros.size() > 1)
            fail(Fault::Unsupported,
                 "the sparse tensor {} has a zero point for each channel; convert it as a dense one", quote(row.name));
        const Array zero = Array::from_integers(Int64, {}, {zeros.empty() ? 0 : zeros[0]});
        data = Bytes(densified(*tensor.sparsity(), shape, data.span(), zero.bytes.span().first(width), expansion));
    }
    const auto expected = static_cast<size_t>(width == 0 ? ceil_div(count, 2) : count * width);
    if (data.size() < expected)
        reject("tensor {} has {} bytes, but {} {} takes {}", quote(row.name), data.size(), to_string(row.type),
               to_string(shape), expected);
    Array values{row.type, shape, data.slice(0, expected)};
    if (row.is_low_precision()) scales_shape(row, shape);
    if (is_nibble(row.type)) return Weights{from_nibbles(values), row.type, row.quantisation};
    if (widens) values = from_bfloat16(shape, values.bytes.span());
    if (row.type == Bool) values = Array::from_integers(Bool, shape, Array{Uint8, shape, values.bytes}.integers());
    if (row.type == Int32 || row.type == Int64) {
        if (const Quantisation bias = quantisation_of(tensor, expansion); bias.kind != Kind::None)
            values = real_bias(values, bias);
    }
    return Weights{values, values.type, row.quantisation};
}

Weights transposed(const Weights& weights, const Shape& order) {
    Shape source = weights.values.shape;
    if (source.size() > order.size())
        reject("a constant has the shape {}, but must have {} axes", to_string(source), order.size());
    const int64_t added = std::ssize(order) - std::ssize(source);
    source.insert(source.begin(), added, 1);
    const Shape source_strides = contiguous_strides(source);
    Weights result = weights;
    Shape& shape = result.values.shape = {};
    for (const int64_t axis : order) shape.push_back(source[axis]);
    if (weights.quantisation.kind == Kind::PerChannel)
        result.quantisation.axis =
            static_cast<int32_t>(std::ranges::find(order, weights.quantisation.axis + added) - order.begin());
    const size_t width = element_size(weights.values.type);
    std::vector<std::byte> bytes(weights.values.bytes.size());
    Shape at(shape.size());
    int64_t from = 0;
    for (size_t to = 0; to < bytes.size(); to += width) {
        std::memcpy(&bytes[to], weights.values.bytes.data() + from * width, width);
        for (size_t axis = shape.size(); axis-- > 0;) {
            from += source_strides[order[axis]];
            if (++at[axis] < shape[axis]) break;
            from -= std::exchange(at[axis], 0) * source_strides[order[axis]];
        }
    }
    result.values.bytes = Bytes(std::move(bytes));
    return result;
}

}  // namespace tp::importer::tflite

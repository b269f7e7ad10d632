#include "editor/importer/onnx/tensor_proto.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

using Buffer = std::vector<std::byte>;
using Proto = onnx::TensorProto;

/// Returns the low `width` bytes of each value, packed together.
template <typename Values>
Buffer low_bytes(const Values& values, size_t width) {
    Buffer bytes(values.size() * width);
    for (int i = 0; i < values.size(); ++i) std::memcpy(&bytes[i * width], &values[i], width);
    return bytes;
}

void append(Buffer& bytes, std::string_view text) {
    const auto added = std::as_bytes(std::span(text));
    bytes.insert(bytes.end(), added.begin(), added.end());
}

Buffer inline_data(const Proto& proto) {
    Buffer bytes;
    append(bytes, proto.raw_data());
    if (!bytes.empty()) return bytes;
    switch (proto.data_type()) {
        case Proto::FLOAT:
        case Proto::COMPLEX64: return low_bytes(proto.float_data(), 4);
        case Proto::DOUBLE:
        case Proto::COMPLEX128: return low_bytes(proto.double_data(), 8);
        case Proto::INT64: return low_bytes(proto.int64_data(), 8);
        case Proto::UINT64: return low_bytes(proto.uint64_data(), 8);
        case Proto::UINT32: return low_bytes(proto.uint64_data(), 4);
        case Proto::INT32: return low_bytes(proto.int32_data(), 4);
        case Proto::INT16:
        case Proto::UINT16:
        case Proto::FLOAT16:
        case Proto::BFLOAT16: return low_bytes(proto.int32_data(), 2);
        case Proto::BOOL:
            for (const int32_t value : proto.int32_data()) bytes.push_back(static_cast<std::byte>(value != 0));
            return bytes;
        case Proto::STRING:
            for (const std::string& text : proto.string_data()) append(bytes, {text.c_str(), text.size() + 1});
            return bytes;
        // Types smaller than a byte are already packed, with one byte in each entry.
        default: return low_bytes(proto.int32_data(), 1);
    }
}

/// Returns the position in the dense tensor of a sparse tensor's value, or -1 if it is out of range.
int64_t dense_position(const Array& indices, int64_t value, const Shape& shape) {
    const Shape extents = indices.shape.size() == 1 ? Shape{element_count(shape)} : shape;
    const auto rank = static_cast<int64_t>(extents.size());
    int64_t position = 0;
    for (int64_t axis = 0; axis < rank; ++axis) {
        const int64_t index = indices.integer(value * rank + axis);
        if (index < 0 || index >= extents[axis]) return -1;
        position = position * extents[axis] + index;
    }
    return position;
}

template <typename Message>
Shape shape_of(const Message& proto) {
    if (proto.dims_size() > kMaxRank) {
        fail(Fault::Unsupported, "it has rank {}, past the limit of {}; merge some of its axes", proto.dims_size(),
             kMaxRank);
    }
    return {proto.dims().begin(), proto.dims().end()};
}

}  // namespace

Array to_array(const Proto& proto, ExternalData* files) {
    const auto type = static_cast<ElementType>(proto.data_type());
    if (proto.data_type() <= 0) fail(Fault::BadModel, "it has no element type; export it again");
    if (proto.has_segment()) fail(Fault::Unsupported, "it is stored in segments; export it as one tensor");
    const Shape shape = shape_of(proto);
    const bool widens = type == ElementType::Bfloat16;
    const uint64_t expected = element_count(shape) * (widens ? 2 : element_size(type));
    const bool external = proto.data_location() == Proto::EXTERNAL;
    if (external && !files) fail(Fault::Unsupported, "its data is in another file; save it with the data inside");
    Buffer bytes = external ? files->read(proto, expected) : inline_data(proto);
    if ((is_supported(type) || widens) && bytes.size() != expected) {
        fail(Fault::BadModel, "it has {} bytes of data, but {} {} takes {}; export it again", bytes.size(),
             to_string(type), to_string(shape), expected);
    }
    if (type == ElementType::Bool) {
        for (std::byte& value : bytes) value = std::min(value, std::byte{1});
    }
    return widens ? from_bfloat16(shape, bytes) : Array{type, shape, Bytes(std::move(bytes))};
}

Array to_array(const onnx::SparseTensorProto& proto, ExternalData* files, Expansion& expansion) {
    const Array values = to_array(proto.values(), files);
    if (!is_supported(values.type)) {
        fail(Fault::Unsupported, "it is a sparse tensor of {}; export it as a dense one", to_string(values.type));
    }
    const Shape shape = shape_of(proto);
    const uint64_t width = element_size(values.type);
    const uint64_t size = element_count(shape) * width;
    expansion.spend(size, "its dense form");
    Buffer dense(size);
    const int64_t count = values.count();
    if (count == 0) return {values.type, shape, Bytes(std::move(dense))};
    const Array indices = to_array(proto.indices(), files);
    const Shape coordinates{count, static_cast<int64_t>(shape.size())};
    if (!is_integer(indices.type) || (indices.shape != Shape{count} && indices.shape != coordinates)) {
        fail(Fault::BadModel, "its indices are {} {}, not int64 {} or {}; export it again", to_string(indices.type),
             to_string(indices.shape), count, to_string(coordinates));
    }
    std::vector<bool> taken(element_count(shape));
    for (int64_t value = 0; value < count; ++value) {
        const int64_t position = dense_position(indices, value, shape);
        if (position < 0) {
            fail(Fault::BadModel, "its value {} lies outside the shape {}; export it again", value, to_string(shape));
        }
        if (taken[position])
            fail(Fault::BadModel, "its value {} and an earlier one are in one place; export it again", value);
        taken[position] = true;
        std::memcpy(&dense[position * width], values.bytes.data() + value * width, width);
    }
    return {values.type, shape, Bytes(std::move(dense))};
}

}  // namespace tp::importer

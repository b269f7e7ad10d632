#pragma once

#include <tflite_generated.h>

#include "editor/importer/expansion.hpp"
#include "runtime/model/model.hpp"

// Reads the tables of a TFLite file. FlatBuffers' verifier has checked where they lie, but nothing that they say.
namespace tp::importer::tflite {

template <typename... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
    fail(Fault::BadModel, "{}; convert the model to TFLite again", fmt::format(format, std::forward<Args>(args)...));
}

// FlatBuffers gives null for a list or a text that is left out. These treat that as an empty one.
template <typename T>
int64_t length(const flatbuffers::Vector<T>* list) {
    return list == nullptr ? 0 : list->size();
}

inline std::string_view text(const flatbuffers::String* given) {
    return given == nullptr ? std::string_view() : std::string_view(given->c_str(), given->size());
}

template <typename T>
Shape numbers(const flatbuffers::Vector<T>* list) {
    return list == nullptr ? Shape() : Shape(list->begin(), list->end());
}

/// Gives an entry of a list of tables, and refuses an index out of range.
template <typename T>
const T& entry(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, int64_t index, const char* what) {
    if (index < 0 || index >= length(list)) reject("it refers to {} {} of {}", what, index, length(list));
    return *list->Get(index);
}

/// A constant's values, with a byte for each 4-bit one, and how they are stored.
struct Weights {
    Array values;
    ElementType stored = ElementType::Float32;
    Quantisation quantisation;
};

class File {
public:
    File(Bytes contents, Expansion& limit);

    const Bytes bytes;
    const fb::Model& model;
    Expansion& expansion;

    Bytes buffer(uint32_t index) const;
    Bytes custom_options(const fb::Operator& op) const;
    fb::BuiltinOperator code_of(const fb::Operator& op) const;
    /// Returns a name such as "CONV_2D", or that of a custom operator.
    std::string name_of(const fb::Operator& op) const;

    /// Gives a tensor's name, type, shape and quantisation as a row of the tensor table.
    Tensor describe(const fb::Tensor& tensor) const;

    /// Gives nothing unless the tensor is a constant. Sparse values are made dense, and a quantised bias is made real.
    std::optional<Weights> weights(const fb::Tensor& tensor) const;

private:
    Bytes range(uint64_t offset, uint64_t size) const;
    Bytes part(const flatbuffers::Vector<uint8_t>* list) const;
};

/// Axis i of the result is axis order[i] of the weights, after axes of extent 1 have been put before their own.
Weights transposed(const Weights& weights, const Shape& order);

/// Expands the values of a sparse tensor to `shape`. The others have the bytes of `zero`, which is one element.
std::vector<std::byte> densified(const fb::SparsityParameters& sparsity, const Shape& shape,
                                 std::span<const std::byte> values, std::span<const std::byte> zero,
                                 Expansion& expansion);

}  // namespace tp::importer::tflite

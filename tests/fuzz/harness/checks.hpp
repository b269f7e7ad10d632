#pragma once

#include <stdexcept>

#include "runtime/model/error.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/model.hpp"
#include "tests/fuzz/harness/target.hpp"

// What the targets have in common.
namespace tp::fuzz {

inline Bytes to_bytes(const File& file) {
    return Bytes::copy_of(file.data(), file.size());
}

inline File to_file(const Bytes& bytes) {
    return File(as_text(bytes.span()));
}

inline void promise(bool holds, const char* what) {
    if (!holds) throw std::logic_error(std::string("broken promise: ") + what);
}

/// False if `action` is refused. Any other exception passes through.
template <typename Action>
bool accepts(Action action) {
    try {
        action();
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// Where an ONNX file is taken to lie, for its external data.
std::filesystem::path model_path();
Model read_model(const File& onnx);

/// Lowers a valid model with small extents for its free dimensions, checks what later stages trust of the primitives,
/// and evaluates them. False if it is refused. The budget is small, so that inputs which use all of it are quick.
bool lowers(const Model& model);

/// The asset of a valid model loads, and gives the same asset again.
void check_round_trip(const Model& model);

}  // namespace tp::fuzz

#pragma once

#include <stdexcept>

#include "runtime/model/custom_operator.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/model.hpp"
#include "runtime/ops/lower.hpp"
#include "tests/fuzz/harness/target.hpp"

// Checks and helpers that the fuzz targets share.
namespace tp::fuzz {

/// The most that is computed on the CPU for one file, in the steps of ir::LoweringBudget.
constexpr int64_t kSteps = int64_t{1} << 18;

inline Bytes to_bytes(const File& file) {
    return Bytes::copy_of(file.data(), file.size());
}

inline File to_file(const Bytes& bytes) {
    return File(as_text(bytes.span()));
}

inline void promise(bool holds, const char* what) {
    if (!holds) throw std::logic_error(std::string("broken promise: ") + what);
}

/// Returns false if `action` is refused with an Error. Any other exception passes through.
template <typename Action>
bool accepts(Action action) {
    try {
        action();
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// Returns the file with the right checksum, which the author of a hostile file could compute too.
File sealed(File file);
/// Returns the model, or nothing if the asset is refused.
std::optional<Model> decoded(const File& file);
/// Returns the custom operator that the game is assumed to register.
std::shared_ptr<const CustomOperator> host_operator();

/// Returns the path at which an ONNX file is assumed to lie, for finding its external data.
std::filesystem::path model_path();
Model read_model(const File& onnx);

/// Makes inputs with small extents for the free dimensions, and with values if they have few elements.
std::vector<ops::InputSpec> small_inputs(const Model& model);

/// Lowers a valid model for small_inputs(). The budget is small, so that even a file that uses all of it is quick.
ops::Lowered lower_briefly(const Model& model, ir::Builder& builder, ops::Decisions decisions);

/// Lowers as lower_briefly() does, checks what later stages assume of the primitives, and evaluates them. Returns false
/// if the model is refused.
bool lowers(const Model& model);

/// Checks that the asset of a valid model loads, and encodes to the same asset again.
void check_round_trip(const Model& model);

/// Takes an ONNX or TFLite file through import and both checks above. Returns false if it is refused.
bool imports(const File& file);

}  // namespace tp::fuzz

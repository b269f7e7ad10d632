#pragma once

#include <stdexcept>

#include "runtime/model/custom_operator.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/model.hpp"
#include "runtime/ops/lower.hpp"
#include "tests/fuzz/harness/target.hpp"

// What the targets have in common.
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

/// With the checksum that docs/reference/asset-format.md specifies, which a hostile author can compute too.
File sealed(File file);
/// Nothing if the asset is refused.
std::optional<Model> decoded(const File& file);
/// The custom operator that the game is taken to register.
std::shared_ptr<const CustomOperator> host_operator();

/// Where an ONNX file is taken to lie, for its external data.
std::filesystem::path model_path();
Model read_model(const File& onnx);

/// With small extents for free dimensions, and values for the inputs that have few.
std::vector<ops::InputSpec> small_inputs(const Model& model);

/// Lowers a valid model for those inputs. The budget is small, so that files which use all of it are quick.
ops::Lowered lower_briefly(const Model& model, ir::Builder& builder, ops::Decisions decisions);

/// Lowers so, checks what later stages trust of the primitives, and evaluates them. False if the model is refused.
bool lowers(const Model& model);

/// The asset of a valid model loads, and gives the same asset again.
void check_round_trip(const Model& model);

}  // namespace tp::fuzz

// Matches files and typed numbers to a model's inputs, and reads them.
#pragma once

#include <filesystem>

#include "editor/toolkit/files/data_files.hpp"
#include "editor/toolkit/running/picture_conversion.hpp"

namespace tp::toolkit {

/// Returns the state pair that feeds this input, or null if there is none.
const StatePair* pair_feeding(const Model& model, const Tensor& input);

/// Returns zeros for a state input. A free dimension takes its extent from a given input that has the same symbol.
/// Failing that, the batch dimension takes it from the first given input.
Array initial_state(const Model& model, const Tensor& state, const std::vector<Array>& inputs);

/// What the user gave for an input: a file, or else numbers.
struct GivenInput {
    std::filesystem::path file;
    /// The array of a .npz file, if one was chosen.
    std::string member;
    /// Text for importer::parse_literal().
    std::string numbers;
};

/// What each input was given, if anything, in the graph's order.
using GivenInputs = std::vector<std::optional<GivenInput>>;

/// Matches arguments, each "NAME=FILE", "NAME=NUMBERS" or "FILE", to the model's inputs. "FILE.npz:ARRAY" is a file
/// too. A bare .npz file gives its arrays to the inputs of their names. Other bare files, and arrays that were saved
/// without names, go in order to the inputs that are left. State inputs get one only if there are enough for every
/// input. Any input may be left with nothing.
GivenInputs assign_inputs(const Model& model, const std::vector<std::string>& arguments,
                          const Warn& warn = ignore_warning);

/// Throws if an input that is not state was given nothing.
void require_inputs(const Model& model, const GivenInputs& given);

/// Reads typed numbers or an array file as a value for `input`.
Array read_values(const GivenInput& given, const Tensor& input, const Warn& warn = ignore_warning);

struct InputOptions {
    /// Sounds are resampled to this. If it is 0, they take the value of an input such as `sr`, or else the model's own.
    int sample_rate = 0;
    /// If none of those says, a sound keeps its rate, with a warning, instead of being refused.
    bool may_keep_rate = false;
    Warn warn = ignore_warning;
};

/// Reads a value for every input. One that was given nothing starts as zeros if it is state. If not, it gets a
/// seeded_array() of the shape that settle_shapes() chooses, and any notes on that are added to `notes`.
std::vector<Array> read_inputs(const Model& model, const GivenInputs& given, Pictures& pictures,
                               const InputOptions& options = {}, std::vector<std::string>* notes = nullptr);

}  // namespace tp::toolkit

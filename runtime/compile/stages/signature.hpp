#pragma once

#include "runtime/compile/plan.hpp"

namespace tp::compile {

/// Says which port of the plan an input or output of the program stands for. One port can have several terminals, as
/// an input that is fed by two textures does.
struct Terminal {
    /// The value of `port` for the input that holds the key of the random operators.
    static constexpr size_t kRandomKey = SIZE_MAX;

    bool of_output = false;
    /// An index into the plan's outputs if `of_output` is set, and otherwise into its inputs.
    size_t port = 0;
    /// Which of the port's textures it is. Nothing means the port's buffer.
    std::optional<size_t> texture;
    /// It is the true extent of a counted input or output, and not its elements.
    bool is_count = false;
};

/// How a plan looks from outside. The members other than `terminals` become those of Plan with the same names.
struct Signature {
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::optional<Stop> stop;
    Port random_key;
    std::vector<Source> sources;
    Capacities capacities;
    /// One for each of the program's inputs, followed by one for each of its outputs.
    std::vector<Terminal> terminals;
};

/// The value that a terminal stands for. Stages renumber values, but keep the order of inputs and outputs.
inline ir::ValueId terminal_value(const ir::Program& program, size_t terminal) {
    const size_t inputs = program.inputs.size();
    return terminal < inputs ? program.inputs[terminal] : program.outputs[terminal - inputs];
}

}  // namespace tp::compile

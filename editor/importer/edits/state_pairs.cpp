#include "editor/importer/edits/state_pairs.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/edits/trial.hpp"
#include "editor/importer/importer.hpp"
#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

/// The patterns for an output and an input that exporters use for state.
constexpr std::array<std::pair<const char*, const char*>, 12> kUsualNames{{{"present*", "past_key_values*"},
                                                                           {"present*", "past*"},
                                                                           {"*_out", "*_in"},
                                                                           {"out_*", "in_*"},
                                                                           {"*_out", "*"},
                                                                           {"new_*", "*"},
                                                                           {"next_*", "*"},
                                                                           {"*", "prev_*"},
                                                                           {"*N", "*"},
                                                                           {"*n", "*"},
                                                                           {"*n", "*0"},
                                                                           {"*o", "*i"}}};

const Tensor* find_named(const Model& model, const std::vector<TensorIndex>& tensors, std::string_view name) {
    const auto found =
        std::ranges::find(tensors, name, [&](TensorIndex i) -> std::string_view { return model.tensors[i].name; });
    return found == tensors.end() ? nullptr : &model.tensors[*found];
}

std::vector<StatePair> matches(const Model& model, const StatePair& pattern) {
    const size_t star = pattern.output.find('*');
    const std::string before = pattern.output.substr(0, star);
    const std::string after = pattern.output.substr(star + 1);
    std::vector<StatePair> pairs;
    for (const TensorIndex output : model.main().outputs) {
        const std::string& name = model.tensors[output].name;
        if (name.size() < before.size() + after.size() || !name.starts_with(before) || !name.ends_with(after)) continue;
        std::string input = pattern.input;
        input.replace(input.find('*'), 1, name, before.size(), name.size() - before.size() - after.size());
        if (find_named(model, model.main().inputs, input) != nullptr)
            pairs.push_back({name, input, pattern.batch_axis});
    }
    return pairs;
}

bool could_feed(const Tensor& output, const Tensor& input) {
    const auto agree = [](const Dimension& a, const Dimension& b) {
        return a.is_free() || b.is_free() || a.size == b.size;
    };
    return output.type == input.type &&
           (!output.shape || !input.shape || std::ranges::equal(*output.shape, *input.shape, agree));
}

const ir::Value& output_of(const ir::Program& program, const Model& model, const StatePair& pair) {
    const std::vector<TensorIndex>& outputs = model.main().outputs;
    const auto output = std::ranges::find(outputs, pair.output, [&](TensorIndex i) { return model.tensors[i].name; });
    return program.value(program.outputs[output - outputs.begin()]);
}

/// The shapes that a state pair's two tensors have in a trial program.
struct PairShapes {
    Shape output;
    Shape input;

    int64_t excess() const { return element_count(output) - element_count(input); }
};

PairShapes shapes_in(const ir::Program& program, const Model& model, const StatePair& pair, const Extents& extents) {
    const ir::Value& value = output_of(program, model, pair);
    if (std::ranges::any_of(value.shape, &ir::Size::is_counted))
        fail(Fault::Shape, "the GPU decides the size of {}, so it cannot be state", quote(pair.output));
    const TensorIndex input = find_input(model, pair.input);
    PairShapes shapes{value.shape};
    for (const Dimension& dimension : *model.tensors[input].shape)
        shapes.input.push_back(dimension.is_free() ? extents(input, shapes.input.size()) : dimension.size);
    return shapes;
}

/// Whether the output is the input with more slices along one free axis. `first` is the result of first_step().
bool appends(const Model& model, const StatePair& pair, const PairShapes& shapes,
             const std::optional<ir::Program>& first) {
    const std::vector<Dimension>& declared = *model.tensors[find_input(model, pair.input)].shape;
    if (shapes.output.size() != declared.size()) return false;
    const size_t axis = std::ranges::mismatch(shapes.input, shapes.output).in1 - shapes.input.begin();
    return axis < declared.size() && declared[axis].is_free() &&
           std::equal(shapes.input.begin() + axis + 1, shapes.input.end(), shapes.output.begin() + axis + 1) &&
           (!first || output_of(*first, model, pair).count().length() > 0);
}

/// Refuses a state pair whose shapes cannot agree: they differ `first`, which is for the extent `least`
/// along each free axis, and come no closer as any extent grows.
void require_agreement(const Model& model, const StatePair& pair, const PairShapes& first, int64_t least) {
    // Between them, these factors are multiples of the usual strides and block sizes, and are longer than a sliding
    // window.
    constexpr std::array<int64_t, 3> kFactors{2, 960, 967680};

    if (first.excess() == 0) return;

    const auto closer = [&](const Extents& extents) {
        const std::optional<ir::Program> larger = trial_program(model, extents);
        if (!larger) return false;
        const int64_t excess = shapes_in(*larger, model, pair, extents).excess();
        return first.excess() > 0 ? excess < first.excess() : excess > first.excess();
    };
    for (const int64_t factor : kFactors) {
        if (closer([&](TensorIndex, size_t) { return least * factor; })) return;
        for (const TensorIndex input : model.main().inputs) {
            const std::vector<Dimension>& shape = *model.tensors[input].shape;
            for (size_t axis = 0; axis < shape.size(); ++axis) {
                const auto one_grown = [&](TensorIndex other, size_t other_axis) {
                    const std::string& symbol = (*model.tensors[other].shape)[other_axis].symbol;
                    const bool same =
                        symbol.empty() ? other == input && other_axis == axis : symbol == shape[axis].symbol;
                    return same ? least * factor : least;
                };
                if (shape[axis].is_free() && closer(one_grown)) return;
            }
        }
    }
    fail(Fault::Shape,
         "output {} is {} when input {} is {}, and larger inputs bring them no closer, but a state pair has one shape "
         "unless it appends along one axis; "
         "pair other tensors, or pin shapes at which these agree",
         quote(pair.output), to_string(first.output), quote(pair.input), to_string(first.input));
}

/// Replaces the declared type and shape of each state output with what the graph computes, where that is known.
/// Exporters often declare recurrent outputs wrongly. `first` is the result of first_step().
void correct_state_outputs(Model& model, const std::optional<ir::Program>& first) {
    const std::optional<ir::Program> program = trial_program(model, [](TensorIndex, size_t) { return 1; });
    if (!program) return;
    for (size_t i = 0; i < program->outputs.size(); ++i) {
        Tensor& output = model.tensors[model.main().outputs[i]];
        const auto pair = std::ranges::find(model.settings.state_pairs, output.name, &StatePair::output);
        if (pair == model.settings.state_pairs.end() || output.kind != TensorKind::Output) continue;
        const ir::Value& value = program->value(program->outputs[i]);
        const std::vector<Dimension>& input = *model.tensors[find_input(model, pair->input)].shape;
        output.type = value.type;
        output.shape = fixed_dimensions(value.shape.lengths());
        for (size_t axis = 0; axis < std::min(input.size(), value.shape.size()); ++axis) {
            // A cache that may also be one of a fixed size shows that it grows only when it is empty.
            const Shape grown = first ? first->value(first->outputs[i]).shape.lengths() : Shape();
            const bool grows = value.shape[axis].length() > 1 ||
                               (axis < grown.size() && grown[axis] > 0 && std::cmp_not_equal(axis, pair->batch_axis));
            if (input[axis].is_free()) (*output.shape)[axis] = grows ? Dimension() : input[axis];
        }
    }
}

bool leads_another_input(const Model& model, const Tensor& state, const Dimension& dimension) {
    return !dimension.symbol.empty() && std::ranges::any_of(model.main().inputs, [&](TensorIndex index) {
        const Tensor& other = model.tensors[index];
        return &other != &state && other.shape && !other.shape->empty() && other.shape->front() == dimension;
    });
}

/// `grown` is the shape of the state after first_step(), or is empty. An axis along which it grew is not the batch's.
int32_t infer_batch_axis(const Model& model, const Tensor& state, const Shape& grown) {
    const std::vector<Dimension> shape = state.shape.value_or(std::vector<Dimension>());
    auto found =
        std::ranges::find_if(shape, [&](const Dimension& each) { return leads_another_input(model, state, each); });
    const bool grows = !grown.empty() && element_count(grown) > 0;
    if (found == shape.end() && !grows) found = std::ranges::find_if(shape, &Dimension::is_free);
    return found == shape.end() ? 0 : static_cast<int32_t>(found - shape.begin());
}

/// Lowers the model as for the first token of a decoder: state is empty, and all else has one element along free axes.
std::optional<ir::Program> first_step(const Model& model) {
    return trial_program(model, [&](TensorIndex input, size_t axis) {
        const Tensor& tensor = model.tensors[input];
        const bool is_state = std::ranges::count(model.settings.state_pairs, tensor.name, &StatePair::input) > 0;
        return is_state && !leads_another_input(model, tensor, (*tensor.shape)[axis]) ? 0 : 1;
    });
}

}  // namespace

std::vector<StatePair> expand_state_patterns(const Model& model, const std::vector<StatePair>& pairs) {
    std::vector<StatePair> expanded;
    for (const StatePair& pair : pairs) {
        if (std::ranges::count(pair.output + pair.input, '*') == 0 ||
            find_named(model, model.main().outputs, pair.output) != nullptr) {
            expanded.push_back(pair);
            continue;
        }
        const std::string text = quote(pair.output + "=" + pair.input);
        if (std::ranges::count(pair.output, '*') != 1 || std::ranges::count(pair.input, '*') != 1)
            fail(Fault::InvalidArgument, "the state pattern {} must have one * in each name", text);
        const std::vector<StatePair> found = matches(model, pair);
        if (found.empty())
            fail(Fault::UnknownName, "the state pattern {} matches no output and input; `tensorpass info` lists them",
                 text);
        std::erase_if(expanded, [&](const StatePair& earlier) {
            return std::ranges::count(found, earlier.input, &StatePair::input) > 0;
        });
        expanded.insert(expanded.end(), found.begin(), found.end());
    }
    return expanded;
}

std::vector<StateSuggestion> suggest_state_pairs(const Model& model) {
    std::vector<StatePair> taken = model.settings.state_pairs;
    const auto is_likely = [&](const StatePair& pair) {
        return std::ranges::count(taken, pair.input, &StatePair::input) == 0 &&
               std::ranges::count(taken, pair.output, &StatePair::output) == 0 &&
               could_feed(*find_named(model, model.main().outputs, pair.output),
                          *find_named(model, model.main().inputs, pair.input));
    };
    std::vector<StateSuggestion> suggestions;
    for (const auto& [output, input] : kUsualNames) {
        const StatePair pattern{output, input, kInferBatchAxis};
        const std::vector<StatePair> pairs = matches(model, pattern);
        // A model with state also has an input that is not state.
        if (pairs.empty() || !std::ranges::all_of(pairs, is_likely) ||
            taken.size() + pairs.size() >= model.main().inputs.size())
            continue;
        taken.insert(taken.end(), pairs.begin(), pairs.end());
        suggestions.push_back({pattern, pairs});
    }
    return suggestions;
}

void complete_state_pairs(Model& model, const Model& unpinned) {
    for (const StatePair& pair : model.settings.state_pairs) find_input(model, pair.input);
    const std::optional<ir::Program> first = first_step(model);
    for (StatePair& pair : model.settings.state_pairs) {
        if (pair.batch_axis != kInferBatchAxis) continue;
        const TensorIndex input = find_input(model, pair.input);
        const bool is_fixed = fixed_shape(model.tensors[input]).has_value();
        const bool tried = first && !is_fixed && find_named(model, model.main().outputs, pair.output) != nullptr;
        const Model& source = is_fixed ? unpinned : model;
        pair.batch_axis = infer_batch_axis(source, source.tensors[find_input(source, pair.input)],
                                           tried ? output_of(*first, model, pair).shape.lengths() : Shape());
    }
    correct_state_outputs(model, first);
}

void require_state_agreement(const Model& model) {
    constexpr int64_t kMostLeast = 256;
    for (int64_t least = 1; least <= kMostLeast && !model.settings.state_pairs.empty(); least *= 2) {
        const Extents all_least = [&](TensorIndex, size_t) { return least; };
        const std::optional<ir::Program> program = trial_program(model, all_least);
        if (!program) continue;
        const std::optional<ir::Program> first = first_step(model);
        for (const StatePair& pair : model.settings.state_pairs) {
            const PairShapes shapes = shapes_in(*program, model, pair, all_least);
            if (!appends(model, pair, shapes, first)) require_agreement(model, pair, shapes, least);
        }
        return;
    }
}

}  // namespace tp::importer

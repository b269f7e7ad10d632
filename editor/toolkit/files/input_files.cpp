#include "editor/toolkit/files/input_files.hpp"

#include <algorithm>
#include <deque>

#include "editor/importer/arrays/input_values.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/toolkit/files/model_file.hpp"
#include "editor/toolkit/files/sound_files.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

namespace fs = std::filesystem;

const Tensor& input_at(const Model& model, size_t position) {
    return model.tensors[model.main().inputs[position]];
}

bool is_present(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

bool is_archive(const fs::path& path) {
    return importer::lower_case_extension(path) == ".npz";
}

/// Reads "FILE" or "FILE.npz:ARRAY".
GivenInput parse_file(std::string_view text) {
    if (is_present(path_from_utf8(text))) return {path_from_utf8(text)};
    for (size_t colon = 0; (colon = text.find(':', colon + 1)) != std::string_view::npos;) {
        const fs::path file = path_from_utf8(text.substr(0, colon));
        if (is_archive(file)) return {file, std::string(text.substr(colon + 1))};
    }
    return {path_from_utf8(text)};
}

bool names_a_file(std::string_view text) {
    return is_present(parse_file(text).file);
}

/// Returns the position of the '=' that splits "NAME=VALUE", or nothing for a bare "FILE". Names and paths may both
/// contain '='. The first choice is the longest input name that is followed by an existing file, and the second is the
/// whole argument as a file. Anything else is split so that the error can name its parts.
std::optional<size_t> find_separator(const Model& model, std::string_view argument) {
    std::optional<size_t> named;
    std::optional<size_t> existing;
    for (const TensorIndex input : model.main().inputs) {
        const std::string& name = model.tensors[input].name;
        if (!argument.starts_with(name + "=")) continue;
        named = std::max(named.value_or(0), name.size());
        if (names_a_file(argument.substr(name.size() + 1))) existing = std::max(existing.value_or(0), name.size());
    }
    if (existing) return existing;
    if (names_a_file(argument) || argument.find('=') == std::string_view::npos) return std::nullopt;
    return named.value_or(argument.find('='));
}

/// Gives the arrays of a bare .npz file to the inputs of their names that have nothing yet. If it has no such names, it
/// returns the arrays that go by their order.
std::vector<GivenInput> assign_archive(const Model& model, const fs::path& file, GivenInputs& given, const Warn& warn) {
    const std::vector<std::string> members = list_arrays(file);
    std::vector<std::string> unused = members;
    for (size_t i = 0; i < given.size(); ++i) {
        const std::string& name = input_at(model, i).name;
        if (std::erase(unused, name) > 0 && !given[i]) given[i] = GivenInput{file, name};
    }
    if (unused.size() < members.size()) {
        for (const std::string& name : unused)
            warn(fmt::format("{}: the array {} is skipped, because no input has that name", quote_path(file),
                             quote(name)));
        return {};
    }
    // numpy.savez calls arrays without names arr_0, arr_1 and so on.
    for (const char* prefix : {"arr_", "input_"}) {
        std::vector<GivenInput> ordered;
        while (std::ranges::count(members, prefix + std::to_string(ordered.size())) > 0)
            ordered.push_back({file, prefix + std::to_string(ordered.size())});
        if (ordered.size() == members.size()) return ordered;
    }
    return {{file}};
}

/// Returns an input whose named dimensions have the extents that they have in the values of the other inputs.
Tensor with_known_extents(const Model& model, size_t position, const std::vector<std::optional<Array>>& values) {
    Tensor input = input_at(model, position);
    for (size_t other = 0; input.shape && other < values.size(); ++other) {
        const auto& declared = input_at(model, other).shape;
        for (size_t axis = 0; values[other] && declared && axis < declared->size(); ++axis) {
            if (names_one_extent((*declared)[axis]))
                std::ranges::replace(*input.shape, (*declared)[axis], Dimension{values[other]->shape[axis]});
        }
    }
    return input;
}

/// Returns the rate that a sound is resampled to, or 0 if nothing says.
int choose_rate(const Model& model, const GivenInputs& given, const InputOptions& options) {
    if (options.sample_rate > 0) return options.sample_rate;
    for (size_t i = 0; i < given.size(); ++i) {
        if (!given[i] || !names_sample_rate(input_at(model, i).name)) continue;
        const Array rate = read_values(*given[i], input_at(model, i));
        if (rate.count() == 1) return static_cast<int>(std::clamp<int64_t>(rate.integer(0), 0, INT32_MAX));
    }
    return sample_rate_of(model);
}

Array read_sound_input(const Model& model, const GivenInputs& given, size_t position, const InputOptions& options) {
    const fs::path& file = given[position]->file;
    int rate = choose_rate(model, given, options);
    if (rate == 0 && options.may_keep_rate) {
        rate = sample_rate_of(file);
        options.warn(fmt::format("the model states no sample rate, so sounds of {} Hz are taken as they are", rate));
    }
    return read_sound_for(file, input_at(model, position), rate);
}

/// Gives random values to the inputs that have none and are not state.
void fill_at_random(const Model& model, std::vector<std::optional<Array>>& values, std::vector<std::string>* notes) {
    Model rest;
    rest.graphs.emplace_back();
    std::vector<size_t> positions;
    for (size_t i = 0; i < values.size(); ++i) {
        if (values[i] || pair_feeding(model, input_at(model, i)) != nullptr) continue;
        rest.graphs[0].inputs.push_back(rest.tensors.size());
        rest.tensors.push_back(with_known_extents(model, i, values));
        positions.push_back(i);
    }
    const InputShapes settled = settle_shapes(rest);
    const std::vector<Array> random = seeded_inputs(rest, settled.shapes);
    for (size_t i = 0; i < positions.size(); ++i) values[positions[i]] = random[i];
    if (notes != nullptr) notes->insert(notes->end(), settled.notes.begin(), settled.notes.end());
}

}  // namespace

const StatePair* pair_feeding(const Model& model, const Tensor& input) {
    const auto found = std::ranges::find(model.settings.state_pairs, input.name, &StatePair::input);
    return found == model.settings.state_pairs.end() ? nullptr : &*found;
}

Array initial_state(const Model& model, const Tensor& state, const std::vector<Array>& inputs) {
    const auto extent_of = [&](const Dimension& dimension, bool is_batch) -> std::optional<int64_t> {
        if (!dimension.is_free()) return dimension.size;
        std::optional<int64_t> batch;
        for (size_t i = 0; i < inputs.size(); ++i) {
            const Shape& given = inputs[i].shape;
            const Tensor& input = model.tensors[model.main().inputs[i]];
            for (size_t axis = 0; input.shape && !dimension.symbol.empty() && axis < given.size(); ++axis) {
                if ((*input.shape)[axis] == dimension) return given[axis];
            }
            if (!batch && !given.empty() && !pair_feeding(model, input)) batch = given[0];
        }
        return is_batch ? std::optional(batch.value_or(1)) : std::nullopt;
    };
    const StatePair& pair = *pair_feeding(model, state);
    const Tensor& output = model.tensors[*std::ranges::find(model.main().outputs, pair.output,
                                                            [&](TensorIndex i) { return model.tensors[i].name; })];
    Shape shape;
    for (const Dimension& dimension : state.shape.value_or(std::vector<Dimension>())) {
        std::optional<int64_t> extent = extent_of(dimension, std::ssize(shape) == pair.batch_axis);
        // A cache starts empty along the one axis that grows.
        if (!extent && output.shape && (*output.shape)[shape.size()] != dimension && std::ranges::count(shape, 0) == 0)
            extent = 0;
        if (extent) shape.push_back(*extent);
    }
    if (!state.shape || shape.size() != state.shape->size()) {
        fail(Fault::MissingInput, "the state {} is {}, and no other input settles that; add --input {}=FILE",
             quote(state.name), declared_type(state), printable(state.name));
    }
    return {state.type, shape, Bytes(std::vector<std::byte>(element_count(shape) * element_size(state.type)))};
}

GivenInputs assign_inputs(const Model& model, const std::vector<std::string>& arguments, const Warn& warn) {
    const std::vector<TensorIndex>& inputs = model.main().inputs;
    GivenInputs given(inputs.size());
    std::vector<GivenInput> unnamed;
    for (const std::string& argument : arguments) {
        const std::optional<size_t> separator = find_separator(model, argument);
        if (!separator) {
            unnamed.push_back(parse_file(argument));
            continue;
        }
        const std::string name = argument.substr(0, *separator);
        const std::string value = argument.substr(*separator + 1);
        auto& slot = given[std::ranges::find(inputs, importer::find_input(model, name)) - inputs.begin()];
        if (slot) fail(Fault::InvalidArgument, "input {} was given two files or values; give it one", quote(name));
        // A folder that happens to be called "1" must not hide the number.
        std::error_code ignored;
        const bool is_literal =
            importer::count_numbers(value) > 0 && !fs::is_regular_file(path_from_utf8(value), ignored);
        slot = is_literal ? GivenInput{.numbers = value} : parse_file(value);
    }
    std::deque<GivenInput> bare;
    for (const GivenInput& each : unnamed) {
        if (!is_present(each.file) && importer::count_numbers(to_utf8(each.file)) > 0) {
            fail(Fault::InvalidArgument, "there is no file {0}; if it is a value, name its input, as in NAME={0}",
                 quote_path(each.file));
        }
        const std::vector<GivenInput> parts = is_archive(each.file) && each.member.empty()
                                                  ? assign_archive(model, each.file, given, warn)
                                                  : std::vector{each};
        bare.insert(bare.end(), parts.begin(), parts.end());
    }
    const size_t count = bare.size() + std::ranges::count_if(given, [](const auto& slot) { return slot.has_value(); });
    if (count > inputs.size()) {
        fail(Fault::InvalidArgument, "{} files or values were given for a model of {} inputs; give one for each", count,
             inputs.size());
    }
    for (size_t i = 0; i < inputs.size() && !bare.empty(); ++i) {
        if (given[i] || (count < inputs.size() && pair_feeding(model, input_at(model, i)) != nullptr)) continue;
        given[i] = bare.front();
        bare.pop_front();
    }
    if (!bare.empty()) {
        fail(Fault::InvalidArgument, "only states are left for {}; say which it is for, as NAME=FILE",
             quote_path(bare.front().file));
    }
    return given;
}

void require_inputs(const Model& model, const GivenInputs& given) {
    for (size_t i = 0; i < given.size(); ++i) {
        const Tensor& input = input_at(model, i);
        if (given[i] || pair_feeding(model, input) != nullptr) continue;
        fail(Fault::MissingInput, "input {0} ({1}) has no value; add --input {2}=FILE, or numbers as in --input {2}=0",
             quote(input.name), declared_type(input), printable(input.name));
    }
}

Array read_values(const GivenInput& given, const Tensor& input, const Warn& warn) {
    return given.numbers.empty() ? read_array_for(given.file, input, warn, given.member)
                                 : importer::parse_literal(given.numbers, input);
}

std::vector<Array> read_inputs(const Model& model, const GivenInputs& given, Pictures& pictures,
                               const InputOptions& options, std::vector<std::string>* notes) {
    const auto is_one_number = [&](size_t i) { return given[i] && importer::count_numbers(given[i]->numbers) == 1; };
    std::vector<std::optional<Array>> values(given.size());
    for (size_t i = 0; i < given.size(); ++i) {
        if (!given[i] || is_one_number(i)) continue;
        const fs::path& file = given[i]->file;
        if (is_sound_file(file)) {
            values[i] = read_sound_input(model, given, i, options);
        } else if (is_array_file(file) || !given[i]->numbers.empty()) {
            values[i] = read_values(*given[i], input_at(model, i), options.warn);
        } else {
            values[i] = pictures.read(file, input_at(model, i), options.warn);
        }
    }
    // One number has no shape of its own, so it follows the others.
    for (size_t i = 0; i < given.size(); ++i) {
        if (is_one_number(i)) values[i] = read_values(*given[i], with_known_extents(model, i, values));
    }
    fill_at_random(model, values, notes);
    std::vector<Array> inputs(given.size());
    for (size_t i = 0; i < given.size(); ++i) inputs[i] = values[i].value_or(Array());
    for (size_t i = 0; i < given.size(); ++i) {
        if (!values[i]) inputs[i] = initial_state(model, input_at(model, i), inputs);
    }
    return inputs;
}

}  // namespace tp::toolkit

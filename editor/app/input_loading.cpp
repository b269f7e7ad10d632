// The members of Inputs that read files: arrays, pictures, sounds and folders of frames.
#include "editor/app/input_sources.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <future>

#include "editor/importer/arrays/input_values.hpp"
#include "editor/toolkit/files/sound_files.hpp"
#include "editor/toolkit/results/choices.hpp"
#include "runtime/model/file.hpp"

namespace tp::editor {
namespace {

namespace fs = std::filesystem;

/// If the model leaves the size free, a photograph is shrunk until its longer side is no more than this.
constexpr int64_t kLongestSide = 1024;
/// The rate of most models of speech, and the length of a step in those that stream it.
constexpr int kUsualRate = 16000;
constexpr double kUsualStepSeconds = 0.032;
/// Voice detectors that are told their rate, as Silero's are, also see this much of the step before.
constexpr double kUsualContextSeconds = 0.004;
constexpr double kLeastRate = 1000;
constexpr double kMostRate = 384000;

/// Returns the rate that an input such as `sr` has been given, or 0.
int rate_in(const Input* input) {
    if (input == nullptr || input->source == Input::Source::Noise) return 0;
    const bool has_file = input->source == Input::Source::File && input->file.count() > 0;
    const double rate = has_file ? input->file.real(0) : input->numbers[0];
    return rate >= kLeastRate && rate <= kMostRate ? static_cast<int>(rate) : 0;
}

/// Converts a picture as the command line does, for an input that no texture can be bound to. That needs a GL context
/// of its own, and so a thread.
Array convert_picture(const Model& model, const fs::path& path, const Tensor& input, const toolkit::Warn& warn) {
    const auto convert = [&] {
        const toolkit::Device device;
        return toolkit::Pictures(device, model).read(path, input, warn);
    };
    return std::async(std::launch::async, convert).get();
}

toolkit::Warn noting_in(std::string& note) {
    return [&note](const std::string& warning) { note += (note.empty() ? "" : "\n") + warning; };
}

}  // namespace

void Inputs::read_file(Input& input, const toolkit::GivenInput& given, bool sets_size) const {
    const Tensor& tensor = *input.tensor;
    std::string note;
    const bool is_array = !given.numbers.empty() || toolkit::is_array_file(given.file);
    const bool is_picture = !is_array && input.axes;
    input.file = is_array     ? toolkit::read_values(given, tensor, noting_in(note))
                 : is_picture ? toolkit::read_picture_file(given.file)
                              : convert_picture(model_, given.file, tensor, noting_in(note));
    input.file_is_picture = is_picture;
    input.note = std::move(note);
    const Shape& size = input.file.shape;
    if (!is_picture) input.shape = size;
    if (!is_picture || !sets_size) return;
    const int64_t shrink = ceil_div(std::max(size[0], size[1]), kLongestSide);
    input.shape[0] = 1;
    for (const auto& [axis, extent] : {std::pair(input.axes->rows, size[0]), {input.axes->columns, size[1]}}) {
        if ((*tensor.shape)[axis].is_free()) input.shape[axis] = ceil_div(extent, shrink);
    }
}

void Inputs::load(Input& input, const toolkit::GivenInput& given) {
    if (input.source == Input::Source::State) {
        fail(Fault::InvalidArgument,
             "input {} is state, which each run carries over; remove its pair in the import settings to feed it a file",
             quote(input.tensor->name));
    }
    std::error_code ignored;
    const bool is_folder = fs::is_directory(given.file, ignored);
    if (!is_folder && toolkit::is_sound_file(given.file)) {
        inspector::View pace = stored_pace(input);
        if (const int rate = rate_in(rate_input()); rate > 0) pace.rate = rate;
        return load_sound(input, given.file, pace);
    }
    Input next = input;
    next.clip = is_folder ? std::make_shared<Clip>(Clip::of_folder(given.file)) : nullptr;
    read_file(next, is_folder ? toolkit::GivenInput{next.clip->frames[0]} : given, true);
    next.file_name = to_utf8((given.file.has_filename() ? given.file : given.file.parent_path()).filename());
    next.source = given.numbers.empty() ? Input::Source::File : Input::Source::Numbers;
    if (!given.numbers.empty()) next.numbers = next.file.reals();
    // One number has no shape of its own.
    if (importer::count_numbers(given.numbers) == 1) {
        next.shape = input.shape;
        next.numbers.resize(1);
    }
    next.changed = true;
    input = std::move(next);
}

void Inputs::load(Input& input, const fs::path& path) {
    load(input, toolkit::GivenInput{path});
}

void Inputs::load(const std::vector<std::string>& arguments) {
    std::string note;
    const toolkit::GivenInputs given = toolkit::assign_inputs(model_, arguments, noting_in(note));
    const std::vector<Input> before = all;
    try {
        // Sounds come last, since another input may give their rate.
        for (const bool sounds : {false, true}) {
            for (size_t i = 0; i < given.size(); ++i) {
                if (!given[i] || toolkit::is_sound_file(given[i]->file) != sounds) continue;
                load(all[i], *given[i]);
                if (!note.empty()) noting_in(all[i].note)(std::exchange(note, ""));
            }
        }
    } catch (...) {
        std::ranges::copy(before, all.begin());
        throw;
    }
}

inspector::View Inputs::stored_pace(const Input& input) const {
    return toolkit::stored_view(model_, input.tensor->name).value_or(inspector::View{inspector::View::Kind::Waveform});
}

Input* Inputs::rate_input() {
    const auto found = std::ranges::find_if(all, [](const Input& input) {
        return toolkit::names_sample_rate(input.tensor->name) && input.source != Input::Source::State;
    });
    return found == all.end() ? nullptr : &*found;
}

void Inputs::load_sound(Input& input, const fs::path& path, const inspector::View& pace,
                        const std::shared_ptr<const Clip>& known) {
    const Tensor& tensor = *input.tensor;
    const int stated = pace.rate > 0 ? pace.rate : toolkit::sample_rate_of(model_);
    const int rate = stated > 0 ? stated : kUsualRate;
    const auto clip =
        known && known->rate == rate ? known : std::make_shared<const Clip>(Clip::of_sound(path, tensor, rate));
    const int64_t length = clip->sound.shape[clip->axis];
    const int64_t fixed = tensor.shape ? (*tensor.shape)[clip->axis].size : Dimension::kFree;
    if (fixed > 0 && pace.window > 0 && pace.window != fixed) {
        fail(Fault::Shape, "input {} takes {} samples, so its window cannot be {}", quote(tensor.name), fixed,
             pace.window);
    }
    int64_t window = fixed > 0 ? fixed : pace.window > 0 ? pace.window : length;
    int64_t hop = window;
    std::vector<std::string> assumed;
    if (stated == 0) assumed.emplace_back("rate");
    if (fixed <= 0 && pace.window == 0 && !model_.settings.state_pairs.empty()) {
        hop = std::max<int64_t>(std::llround(rate * kUsualStepSeconds), 1);
        window = hop + (rate_input() != nullptr ? std::llround(rate * kUsualContextSeconds) : 0);
        assumed.emplace_back("window");
    }
    if (pace.hop > 0) hop = pace.hop;
    if (ceil_div(length, hop) > kMostSteps) {
        fail(Fault::Unsupported, "{} would take {} steps of {} samples, past the limit of {}; give a longer hop",
             quote_path(path), ceil_div(length, hop), hop, kMostSteps);
    }
    input.shape = clip->sound.shape;
    input.shape[clip->axis] = window;
    input.hop = hop;
    input.clip = clip;
    input.file_is_picture = false;
    input.file_name = to_utf8(clip->path.filename());
    input.note = assumed.empty() ? "" : fmt::format("Check the guessed {}.", fmt::join(assumed, " and "));
    input.source = Input::Source::File;
    input.changed = true;
    if (Input* told = rate_input(); told != nullptr && rate_in(told) != rate) {
        told->numbers = {static_cast<double>(rate)};
        told->source = Input::Source::Numbers;
        told->changed = true;
    }
}

void Inputs::follow_rate() {
    const int rate = rate_in(rate_input());
    for (Input& input : all) {
        if (rate == 0 || !input.streams() || !input.clip->is_sound() || input.clip->rate == rate) continue;
        inspector::View pace = stored_pace(input);
        pace.rate = rate;
        set_pace(input, pace);
    }
}

bool Inputs::streams() const {
    return std::ranges::any_of(all, &Input::streams);
}

int64_t Inputs::steps() const {
    int64_t steps = kMostSteps;
    for (const Input& input : all) {
        if (!input.streams()) continue;
        const Clip& clip = *input.clip;
        steps = std::min(steps, clip.is_sound() ? ceil_div(std::ssize(clip.mono), input.hop) : std::ssize(clip.frames));
    }
    return steps;
}

const Input* Inputs::sound() const {
    const auto found =
        std::ranges::find_if(all, [](const Input& each) { return each.streams() && each.clip->is_sound(); });
    return found == all.end() ? nullptr : &*found;
}

Input* Inputs::sound() {
    return const_cast<Input*>(std::as_const(*this).sound());
}

}  // namespace tp::editor

#include "editor/app/input_sources.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "editor/importer/arrays/input_values.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/toolkit/results/painting.hpp"
#include "editor/toolkit/running/generation.hpp"
#include "runtime/model/error.hpp"

namespace tp::editor {
namespace {

/// The default size of a picture is a multiple of 32, which suits networks that halve it five times.
constexpr int64_t kTrialHeight = 192;
constexpr int64_t kTrialWidth = 320;
constexpr int64_t kTrialExtent = 64;
/// A result is drawn on a copy of its picture that is no larger than this.
constexpr int64_t kLongestBackdrop = 2048;
constexpr int64_t kMostInputElements = int64_t{1} << 26;

const std::vector<Dimension>& declared(const Tensor& tensor) {
    static const std::vector<Dimension> kUnknown(1);
    return tensor.shape ? *tensor.shape : kUnknown;
}

Array generate(const Input& input) {
    const ElementType type = input.tensor->type;
    if (element_count(input.shape) > kMostInputElements) {
        fail(Fault::Unsupported,
             "input {} has {} elements, past the editor's limit of {}; give it a smaller shape or a file",
             quote(input.tensor->name), element_count(input.shape), kMostInputElements);
    }
    if (input.source == Input::Source::Noise) {
        std::mt19937 random(input.seed);
        return toolkit::seeded_array(type, input.shape, random);
    }
    std::vector<double> values(element_count(input.shape));
    for (size_t i = 0; i < values.size(); ++i) values[i] = input.numbers[i % input.numbers.size()];
    return Array::from_doubles(type, input.shape, values);
}

}  // namespace

std::optional<PictureAxes> picture_axes(const Tensor& tensor, TensorLayout layout) {
    const std::vector<Dimension>& shape = declared(tensor);
    if (shape.size() != 4 || shape[0].size > 1 ||
        !(is_float(tensor.type) || (is_integer(tensor.type) && element_size(tensor.type) == 1)))
        return std::nullopt;
    const auto fits = [&](const PictureAxes& axes) {
        const int64_t channels = shape[axes.channels].size;
        const auto is_side = [&](int axis) { return shape[axis].is_free() || shape[axis].size > 4; };
        return (channels == 1 || channels == 3 || channels == 4) && is_side(axes.rows) && is_side(axes.columns);
    };
    if (layout != TensorLayout::Nhwc && fits({1, 2, 3})) return PictureAxes{1, 2, 3};
    if (layout != TensorLayout::Nchw && fits({3, 1, 2})) return PictureAxes{3, 1, 2};
    return std::nullopt;
}

Shape trial_shape(const Model& model, const Tensor& tensor, const std::optional<PictureAxes>& axes) {
    Shape shape;
    for (const Dimension& dimension : declared(tensor)) {
        const int axis = static_cast<int>(shape.size());
        // Most free dimensions can be 1, like a batch. Only the last axis is likely to be a length that must be larger.
        const bool is_batch = axis == 0 || axis + 1 < std::ssize(declared(tensor)) ||
                              std::ranges::any_of(model.main().inputs, [&](TensorIndex other) {
                                  const std::vector<Dimension>& others = declared(model.tensors[other]);
                                  return !dimension.symbol.empty() && !others.empty() && others.front() == dimension;
                              });
        const int64_t picture = axes && axis == axes->rows ? kTrialHeight : kTrialWidth;
        shape.push_back(!dimension.is_free() ? dimension.size
                        : axes && axis > 0   ? picture
                        : is_batch           ? 1
                                             : kTrialExtent);
    }
    return shape;
}

Inputs::Inputs(const demo::Gl& gl, const Model& model, const tensorpass::Model& loaded, tensorpass::Instance& instance)
    : gl_(gl), model_(model), loaded_(loaded), instance_(instance) {
    for (const TensorIndex index : model.main().inputs) {
        const Tensor& tensor = model.tensors[index];
        Input& input = all.emplace_back(Input{&tensor});
        input.axes = picture_axes(tensor, static_cast<TensorLayout>(loaded.convention(tensor.name.c_str()).layout));
        input.shape = trial_shape(model, tensor, input.axes);
        input.seed = static_cast<int>(all.size());
        if (input.axes) input.source = Input::Source::Scene;
        if (!is_float(tensor.type) && !input.axes) input.source = Input::Source::Numbers;
        if (toolkit::pair_feeding(model, tensor) != nullptr) input.source = Input::Source::State;
        textures_.emplace_back();
    }
}

void Inputs::set_numbers(Input& input, std::string_view text) {
    const Tensor list{input.tensor->name, TensorKind::Input, input.tensor->type, std::vector<Dimension>(1)};
    std::vector<double> numbers = importer::parse_literal(text, list).reals();
    if (numbers.empty() || element_count(input.shape) % std::ssize(numbers) != 0) {
        fail(Fault::Shape,
             "{} numbers cannot fill input {}, which has {} elements; give that many, or a part to repeat",
             numbers.size(), quote(input.tensor->name), element_count(input.shape));
    }
    input.numbers = std::move(numbers);
    input.changed = true;
}

void Inputs::set_shape(Input& input, std::string_view text) {
    Shape shape;
    for (const Dimension& dimension : importer::parse_pinned_shape("shape=" + std::string(text)).shape) {
        if (dimension.is_free())
            fail(Fault::Shape, "{} has a dimension that is no number; give a shape such as 1x3x224x224", quote(text));
        shape.push_back(dimension.size);
    }
    element_count(shape);
    if (!toolkit::fits(*input.tensor, importer::fixed_dimensions(shape))) {
        fail(Fault::Shape, "{} does not fit input {}, which is {}; change it, or the shape in the import settings",
             to_string(shape), quote(input.tensor->name), toolkit::declared_type(*input.tensor));
    }
    input.shape = std::move(shape);
    input.changed = true;
}

bool Inputs::set_tokens(const std::vector<int32_t>& tokens) {
    const Dimension room = declared(*all.at(0).tensor).back();
    if (tokens.empty() || (!room.is_free() && room.size < std::ssize(tokens))) return false;
    const int64_t length = room.is_free() ? std::ssize(tokens) : room.size;
    for (Input& input : all) {
        const std::string& name = input.tensor->name;
        const std::vector<Dimension>& shape = declared(*input.tensor);
        const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
        if (has("past") || name == "history") {
            for (size_t axis = 1; axis < shape.size(); ++axis)
                input.shape[axis] = std::max<int64_t>(shape[axis].size, 0);
            input.changed = true;
        }
        // These make the sampler of the `generate` tail take the likeliest token.
        if (toolkit::has_generate_tail(model_) && (name == "sampling" || name == "allowed" || has("_probes"))) {
            input.shape = {std::max<int64_t>(shape[0].size, 0)};
            input.numbers = {1, 1, 0, 0, 0};
            input.source = Input::Source::Numbers;
            input.changed = true;
        }
        const bool is_first = &input == all.data();
        if (!is_first && !(shape.size() == 2 && (has("mask") || has("_ids")))) continue;
        if (shape.back().is_free()) input.shape.back() = length;
        input.numbers.assign(length, 0);
        if (is_first) std::ranges::copy(tokens, input.numbers.begin());
        if (has("mask")) std::fill_n(input.numbers.begin(), tokens.size(), 1);
        if (has("position")) std::iota(input.numbers.begin(), input.numbers.end(), 0);
        input.source = Input::Source::Numbers;
        input.changed = true;
    }
    return true;
}

void Inputs::inherit(const Inputs& earlier) {
    std::vector<std::pair<Input*, std::filesystem::path>> sounds;
    for (Input& input : all) {
        for (const Input& old : earlier.all) {
            const Tensor& tensor = *input.tensor;
            if (old.tensor->name != tensor.name || old.tensor->type != tensor.type ||
                old.axes.has_value() != input.axes.has_value() || old.source == Input::Source::State ||
                input.source == Input::Source::State) {
                continue;
            }
            if (old.streams() && old.clip->is_sound()) {
                sounds.emplace_back(&input, old.clip->path);
                continue;
            }
            const bool fits = toolkit::fits(tensor, importer::fixed_dimensions(old.shape));
            if (!fits && !(old.source == Input::Source::File && old.file_is_picture)) continue;
            Input kept = old;
            kept.tensor = &tensor;
            kept.axes = input.axes;
            kept.changed = true;
            if (!fits) kept.shape = input.shape;
            input = std::move(kept);
        }
    }
    // How a sound is cut depends on the settings, so it is read again.
    for (const auto& [input, path] : sounds) {
        try {
            load(*input, path);
        } catch (const std::runtime_error& error) {
            input->note = error.what();
        }
    }
}

/// Binds a texture to an input, with the asset's convention. If that would refuse the picture's size, the picture is
/// stretched instead.
void Inputs::bind(const Input& input, GLuint texture, int64_t width, int64_t height) {
    tp_convention convention = loaded_.convention(input.tensor->name.c_str());
    const bool same = input.shape[input.axes->rows] == height && input.shape[input.axes->columns] == width;
    if (!same && (convention.fit == TP_FIT_EXACT || convention.fit == TP_FIT_PAD)) convention.fit = TP_FIT_STRETCH;
    if (toolkit::stored_convention(model_, input.tensor->name) == nullptr && input.shape[input.axes->channels] == 1)
        convention.flags |= TP_IMAGE_LUMA;
    // GL draws the bottom row first, and a file starts with the top.
    convention.flags &= ~TP_IMAGE_FLIP;
    if (input.source == Input::Source::Scene) convention.flags |= TP_IMAGE_FLIP;
    instance_.bind_texture(input.tensor->name.c_str(),
                           {.size = sizeof(tp_texture_desc), .texture = texture, .convention = &convention});
}

void Inputs::feed(Input& input) {
    const char* name = input.tensor->name.c_str();
    Textures& textures = textures_[&input - all.data()];
    if (input.source == Input::Source::Scene) {
        if (!scene_) scene_.emplace(gl_);
        if (!textures.scene) textures.scene = std::make_unique<demo::Target>(gl_);
        textures.scene->resize(
            {static_cast<int>(input.shape[input.axes->columns]), static_cast<int>(input.shape[input.axes->rows])});
        scene_->draw(*textures.scene, seconds);
    }
    if (!input.changed && !input.streams()) return;
    if (input.source == Input::Source::State) return instance_.set_shape(name, input.shape);
    if (input.streams() && input.clip->is_sound()) {
        input.file = input.clip->window(input.shape, step, input.hop);
    } else if (input.streams()) {
        read_file(input, {input.clip->frames[step]}, false);
    }
    textures.backdrop.reset();
    if (input.changed) instance_.unbind(name);
    instance_.set_shape(name, input.shape);
    if (input.source == Input::Source::Scene)
        return bind(input, textures.scene->texture(), textures.scene->size().width, textures.scene->size().height);
    if (input.source == Input::Source::File && input.file_is_picture) {
        if (!textures.file) textures.file = std::make_unique<toolkit::Texture>(gl_);
        textures.file->upload(input.file);
        return bind(input, textures.file->name(), input.file.shape[1], input.file.shape[0]);
    }
    const Array values = input.source == Input::Source::File ? input.file : generate(input);
    instance_.write(name, static_cast<tp_type>(values.type), values.bytes.data(), values.bytes.size());
}

void Inputs::feed() {
    for (Input& input : all) {
        feed(input);
        input.changed = false;
    }
}

void Inputs::reset_state(const Input& input) {
    const int32_t axis = toolkit::pair_feeding(model_, *input.tensor)->batch_axis;
    instance_.set_shape(input.tensor->name, input.shape);
    instance_.reset_state(input.tensor->name, 0,
                          axis < std::ssize(input.shape) ? static_cast<uint32_t>(input.shape[axis]) : 1);
}

std::shared_ptr<const inspector::Backdrop> Inputs::backdrop(const std::string& name) {
    const auto input = std::ranges::find(all, name, [](const Input& each) { return each.tensor->name; });
    if (input == all.end()) return nullptr;
    std::shared_ptr<const inspector::Backdrop>& kept = textures_[input - all.begin()].backdrop;
    if (kept || input->changed || input->source != Input::Source::File || !input->file_is_picture) return kept;
    const auto skip =
        static_cast<int>(ceil_div(std::max(input->file.shape[0], input->file.shape[1]), kLongestBackdrop));
    inspector::Backdrop backdrop{toolkit::pixels_of(input->file, skip)};
    if (tp_instance_get_mapping(instance_.handle(), name.c_str(), backdrop.mapping.data(), nullptr) != TP_OK)
        return nullptr;
    for (float& entry : backdrop.mapping) entry /= static_cast<float>(skip);
    kept = std::make_shared<inspector::Backdrop>(std::move(backdrop));
    return kept;
}

}  // namespace tp::editor

#include "editor/toolkit/jobs/shrink.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "editor/importer/edits/precision.hpp"
#include "editor/toolkit/files/sample_folders.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/quantisation.hpp"

namespace tp::toolkit {
namespace {

namespace fs = std::filesystem;
using importer::Activation;

/// Activations are read back in groups of about this many elements.
constexpr int64_t kGroupElements = int64_t{1} << 26;
constexpr int64_t kNoiseExtent = 64;
constexpr size_t kLossesShown = 8;
constexpr size_t kWarningsShown = 20;

/// Makes random inputs, for use when there are no samples. Floats are uniformly random colours, converted by the
/// input's image convention if it has one. Integers are zero, and booleans are true.
std::vector<Array> noise_for(const Model& model) {
    std::mt19937 random(1);
    std::vector<Array> inputs;
    for (const TensorIndex index : model.main().inputs) {
        const Tensor& input = model.tensors[index];
        if (!input.shape)
            fail(Fault::MissingInput, "the input {} declares no shape; give sample inputs", quote(input.name));
        Shape shape;
        for (const Dimension& dimension : *input.shape) {
            const bool is_batch = shape.empty() || (!dimension.symbol.empty() &&
                                                    dimension == model.tensors[model.main().inputs[0]].shape->front());
            shape.push_back(!dimension.is_free() ? dimension.size : is_batch ? 1 : kNoiseExtent);
        }
        const ImageConvention* stored = stored_convention(model, input.name);
        const ImageConvention image = stored != nullptr ? *stored : ImageConvention();
        std::vector<double> values(element_count(shape), input.type == ElementType::Bool ? 1 : 0);
        if (is_float(input.type)) {
            for (double& value : values)
                value = (static_cast<double>(random()) * 0x1p-32 * image.scale - image.mean[0]) / image.deviation[0];
        }
        inputs.push_back(Array::from_doubles(input.type, shape, values));
    }
    return inputs;
}

Array real_values(const Tensor& tensor, const Array& stored) {
    if (tensor.quantisation.kind == Quantisation::Kind::None || stored.type != tensor.type) return stored;
    std::vector<std::byte> reals(stored.count() * sizeof(float));
    dequantise(tensor, stored.shape, stored.bytes.span(), reals);
    return {ElementType::Float32, stored.shape, Bytes(std::move(reals))};
}

struct Difference {
    double largest = 0;
    double noise = 0;
    double signal = 0;

    void include(const Array& actual, const Array& expected) {
        if (actual.shape != expected.shape) largest = noise = INFINITY;
        for (int64_t i = 0, count = std::min(actual.count(), expected.count()); i < count; ++i) {
            const double wanted = expected.real(i);
            if (!std::isfinite(wanted)) continue;
            const double error = std::isnan(actual.real(i)) ? INFINITY : std::abs(actual.real(i) - wanted);
            largest = std::max(largest, error);
            noise += error * error;
            signal += wanted * wanted;
        }
    }

    double relative() const { return noise == 0 ? 0 : std::sqrt(noise / signal); }
};

class Shrinker {
public:
    Shrinker(const Model& model, std::vector<GivenInputs> files, const Watcher& watcher, const Warn& warn)
        : before_{model, asset::encode(model)},
          files_(std::move(files)),
          watcher_(watcher),
          reading_{.may_keep_rate = true, .warn = warn},
          pictures_(device_, before_.model),
          first_(sample(0)),
          activations_(importer::find_activations(model, first_)) {
        // Read every sample now, so that a file that does not fit is refused before any long work.
        for (size_t i = 1; i < files_.size(); ++i) sample(i);
        int64_t elements = 0;
        for (size_t i = 0; i < activations_.size(); ++i) {
            elements += activations_[i].elements;
            if (groups_.empty() || elements > kGroupElements) {
                groups_.emplace_back();
                elements = activations_[i].elements;
            }
            groups_.back().push_back(i);
        }
        steps_ = (groups_.size() + 1) * (samples() + 1);
    }

    Shrunk run(const Shrinking& shrinking) {
        importer::LowPrecisionModel reduced =
            importer::reduce_precision(before_.model, shrinking, activations_, calibrate());
        const ModelFile after{reduced.model, asset::encode(reduced.model)};
        ShrinkReport report{static_cast<int64_t>(before_.asset.size()), static_cast<int64_t>(after.asset.size()),
                            files_.size()};
        report.notes = std::move(reduced.notes);
        report.outputs = compare_outputs(after);
        report.losses = find_losses(after, report.outputs);
        return {std::move(reduced.model), std::move(report)};
    }

private:
    size_t samples() const { return std::max<size_t>(files_.size(), 1); }
    std::vector<Array> sample(size_t i) {
        return files_.empty() ? noise_for(before_.model) : read_inputs(before_.model, files_[i], pictures_, reading_);
    }
    const Tensor& row(TensorIndex index) const { return before_.model.tensors[index]; }

    void step() {
        if (!watcher_(static_cast<float>(++done_) / static_cast<float>(steps_)))
            fail(Fault::InvalidArgument, "shrinking was cancelled");
    }

    Session session(const ModelFile& file, const std::vector<size_t>& group = {}) const {
        PlanOptions options;
        for (const size_t i : group) options.pinned.push_back(row(activations_[i].tensor).name);
        return {device_.context, file, options};
    }

    std::vector<importer::Range> calibrate() {
        std::vector<importer::Range> ranges(activations_.size());
        for (const std::vector<size_t>& group : groups_) {
            Session pinned = session(before_, group);
            for (size_t s = 0; s < samples(); ++s, step()) {
                const std::vector<Array> values = pinned.run(sample(s));
                for (size_t i = 0; i < group.size(); ++i)
                    ranges[group[i]].include(values[values.size() - group.size() + i]);
            }
        }
        return ranges;
    }

    std::vector<ShrinkReport::Output> compare_outputs(const ModelFile& after) {
        const std::vector<TensorIndex>& outputs = before_.model.main().outputs;
        std::vector<Difference> differences(outputs.size());
        Session original = session(before_);
        Session shrunk = session(after);
        for (size_t s = 0; s < samples(); ++s, step()) {
            const std::vector<Array> inputs = sample(s);
            const std::vector<Array> expected = original.run(inputs);
            const std::vector<Array> actual = shrunk.run(inputs);
            for (size_t i = 0; i < outputs.size(); ++i) differences[i].include(actual[i], expected[i]);
        }
        std::vector<ShrinkReport::Output> result;
        result.reserve(outputs.size());
        for (size_t i = 0; i < outputs.size(); ++i)
            result.push_back({row(outputs[i]).name, differences[i].largest, differences[i].relative()});
        return result;
    }

    /// Returns the error of each activation, indexed by the original model's tensors. It is negative for a tensor that
    /// was not measured.
    std::vector<double> measure_activations(const ModelFile& after) {
        std::vector<double> errors(before_.model.tensors.size(), -1);
        for (const std::vector<size_t>& group : groups_) {
            const std::vector<Array> expected = session(before_, group).run(first_);
            const std::vector<Array> actual = session(after, group).run(first_);
            for (size_t i = 0, at = actual.size() - group.size(); i < group.size(); ++i, ++at) {
                const TensorIndex index = activations_[group[i]].tensor;
                Difference difference;
                difference.include(
                    real_values(*std::ranges::find(after.model.tensors, row(index).name, &Tensor::name), actual[at]),
                    expected[at]);
                errors[index] = difference.relative();
            }
            step();
        }
        return errors;
    }

    std::vector<ShrinkReport::Loss> find_losses(const ModelFile& after,
                                                const std::vector<ShrinkReport::Output>& outputs) {
        const Graph& graph = before_.model.main();
        std::vector<double> errors = measure_activations(after);
        for (size_t i = 0; i < outputs.size(); ++i) errors[graph.outputs[i]] = outputs[i].relative_error;
        // For each tensor, the operator to blame for its error: the last one with weights since the last measured
        // tensor.
        std::vector<const Operator*> suspects(errors.size());
        std::vector<ShrinkReport::Loss> losses;
        for (const Operator& op : graph.operators) {
            double inherited = 0;
            const Operator* suspect = importer::is_product(op) ? &op : nullptr;
            for (const TensorIndex input : op.inputs) {
                inherited = std::max(inherited, errors[input]);
                if (suspect == nullptr) suspect = suspects[input];
            }
            for (const TensorIndex output : op.outputs) {
                const double error = errors[output];
                const Operator& culprit = suspect != nullptr ? *suspect : op;
                if (error > inherited)
                    losses.push_back({importer::operator_name(before_.model, culprit), culprit.type,
                                      std::sqrt(error * error - inherited * inherited)});
                if (error < 0) std::tie(errors[output], suspects[output]) = std::pair(inherited, suspect);
            }
        }
        std::ranges::stable_sort(losses, std::greater{}, &ShrinkReport::Loss::added_error);
        losses.resize(std::min(losses.size(), kLossesShown));
        step();
        return losses;
    }

    const Device device_;
    const ModelFile before_;
    const std::vector<GivenInputs> files_;
    const Watcher& watcher_;
    const InputOptions reading_;
    Pictures pictures_;
    const std::vector<Array> first_;
    const std::vector<Activation> activations_;
    std::vector<std::vector<size_t>> groups_;
    size_t steps_ = 0;
    size_t done_ = 0;
};

}  // namespace

std::string ShrinkReport::size_text() const {
    return fmt::format("{} bytes before, {} after ({:.1f}%)", bytes_before, bytes_after,
                       100.0 * static_cast<double>(bytes_after) / static_cast<double>(bytes_before));
}

std::string ShrinkReport::basis_text() const {
    return samples == 0 ? "on noise" : fmt::format("on {} sample{}", samples, samples == 1 ? "" : "s");
}

std::string ShrinkReport::error_text(const Output& output) {
    if (output.largest_error == 0) return "no difference";
    if (std::isinf(output.largest_error)) return "its size differs, or it is no longer finite";
    return fmt::format("{:.3g}% error ({:.1f} dB), at most {:.3g}", 100 * output.relative_error,
                       -20 * std::log10(output.relative_error), output.largest_error);
}

Shrunk shrink(const Model& model, const Shrinking& shrinking, const fs::path& folder, const Watcher& watcher) {
    if (model.settings.shrinking.precision != Shrinking::Precision::Unchanged)
        fail(Fault::Unsupported, "the model is shrunk already; to change how, import its source");
    if (shrinking.precision == Shrinking::Precision::Int8 && shrinking.samples.empty())
        fail(Fault::MissingInput, "8-bit activations are calibrated on sample inputs; name a folder of them");
    if (shrinking.samples.empty()) return Shrinker(model, {}, watcher, ignore_warning).run(shrinking);

    std::error_code ignored;
    const fs::path base = real_path(folder, ignored);
    const fs::path samples = normal_path(path_in(base, shrinking.samples) / "").parent_path();
    if (!fs::is_directory(samples, ignored))
        fail(Fault::File, "there is no folder {}; name the folder of samples", quote_path(samples));
    // Record only the folder's name. A full path would reveal the user's folders, and make the asset depend on where
    // its files were.
    Shrinking recorded = shrinking;
    recorded.samples = fs::equivalent(samples, base, ignored) ? "." : to_utf8(samples.filename());
    // A sample is read several times, so its warnings come several times too.
    std::set<std::string> seen;
    std::vector<std::string> warnings;
    const Warn warn = [&](const std::string& text) {
        if (seen.insert(text).second && seen.size() <= kWarningsShown) warnings.push_back(text);
    };
    Shrunk shrunk = Shrinker(model, find_samples(model, samples, warn), watcher, warn).run(recorded);
    if (seen.size() > warnings.size())
        warnings.push_back(fmt::format("there are {} more warnings about the samples", seen.size() - warnings.size()));
    shrunk.report.warnings = std::move(warnings);
    return shrunk;
}

}  // namespace tp::toolkit

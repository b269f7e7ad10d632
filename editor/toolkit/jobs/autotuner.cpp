#include "editor/toolkit/jobs/autotuner.hpp"

#include <algorithm>
#include <map>

#include "editor/importer/arrays/test_case.hpp"
#include "editor/toolkit/program/json.hpp"
#include "editor/toolkit/running/session.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

constexpr const char* kDevices = "tensorpass_tuning";
constexpr int kRounds = 7;
/// A variant wins only if it takes at most this fraction of the default's time. A smaller gain could be noise.
constexpr double kWorthwhile = 0.92;
/// A variant's outputs may differ from the default's by this fraction of their largest magnitude.
constexpr importer::Tolerance kTolerance{1e-3};

/// The milliseconds that each layer takes. The key "" stands for the passes that belong to no layer.
using Times = std::map<std::string, double>;

double total(const Times& times) {
    double sum = 0;
    for (const auto& entry : times) sum += entry.second;
    return sum;
}

/// Measures the shortest time of each layer in each of two sessions. Their runs alternate, so that other load on the
/// machine affects both alike.
std::array<Times, 2> race(const std::array<Session*, 2>& sessions) {
    std::array<Times, 2> least;
    for (int run = 0; run < 2 * kRounds; ++run) {
        const Json plan = Json::parse(sessions[run % 2]->report(TP_REPORT_JSON | TP_REPORT_TIMES));
        Times times;
        for (const Json& pass : plan["passes"]) times[pass["layer"]] += pass["time_ms"].get<double>();
        for (const auto& [layer, time] : times) {
            double& best = least[run % 2].try_emplace(layer, time).first->second;
            best = std::min(best, time);
        }
    }
    return least;
}

/// Returns the source text of each layer's shaders.
std::map<std::string, std::string> sources_of(Session& session) {
    const Json plan = Json::parse(session.report(TP_REPORT_JSON | TP_REPORT_GLSL));
    std::map<std::string, std::string> sources;
    for (const Json& pass : plan["passes"])
        sources[pass["layer"]] += plan["glsl"][pass["program"].get<size_t>()].get<std::string>();
    return sources;
}

void add_to(Json& file, const Tuned& tuned) {
    Json& choices = file[kDevices][tuned.renderer];
    if (choices.is_null()) choices = Json::object();
    for (const Tuned::Layer& layer : tuned.layers) {
        choices.erase(layer.key);
        if (!layer.variant.empty()) choices[layer.key] = layer.variant;
    }
}

Json read_tuning(const std::filesystem::path& path) {
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return Json::object();
    Json file = Json::parse(as_text(read_file(path).span()), nullptr, false);
    if (!file.contains(kDevices) || !file[kDevices].is_object() ||
        !std::all_of(file[kDevices].begin(), file[kDevices].end(), std::mem_fn(&Json::is_object)))
        fail(Fault::File, "{} is there already, and is no tuning file; name another", quote_path(path));
    return file;
}

class Tuner {
public:
    Tuner(const ModelFile& file, const std::vector<Shape>& shapes, const DeviceOptions& device)
        : file_(file),
          device_(device),
          inputs_(seeded_inputs(file.model, shapes)),
          untuned_(device_.context, file, {}),
          expected_(untuned_.run(inputs_)),
          sources_(sources_of(untuned_)) {}

    Tuned run(const Watcher& watcher) {
        const tp_context_info info = device_.context.info();
        tuned_ = {info.renderer, info.software != 0};
        const std::vector<std::string> names = variant_names(device_.context, TP_KERNELS_DEFAULT);
        for (size_t i = 0; i <= names.size(); ++i) {
            if (!watcher(static_cast<float>(i) / static_cast<float>(names.size() + 1)))
                fail(Fault::InvalidArgument, "tuning was cancelled");
            i < names.size() ? try_variant(names[i]) : confirm();
        }
        watcher(1);
        return tuned_;
    }

private:
    /// Times a variant against the default. Returns nothing if the variant fails or gives different results.
    std::optional<std::array<Times, 2>> trial(const std::string& name, const tensorpass::Context& context,
                                              const PlanOptions& options) {
        try {
            Session session(context, file_, options);
            const std::vector<Array> outputs = session.run(inputs_);
            for (size_t i = 0; i < outputs.size(); ++i) {
                const std::optional<std::string> difference = importer::compare(outputs[i], expected_[i], kTolerance);
                if (!difference) continue;
                tuned_.rejections.push_back(fmt::format("{} changes output {}: {}", name, i, *difference));
                return std::nullopt;
            }
            std::array<Times, 2> times = race({&untuned_, &session});
            // If the variant leaves a layer's shaders unchanged, any difference in its time is noise.
            for (const auto& [layer, source] : sources_of(session)) {
                if (source == sources_[layer]) times[1][layer] = times[0][layer];
            }
            return times;
        } catch (const tensorpass::Error& error) {
            tuned_.rejections.push_back(fmt::format("{} cannot run: {}", name, error.what()));
            return std::nullopt;
        }
    }

    void try_variant(const std::string& name) {
        std::optional<std::array<Times, 2>> times = trial(name, device_.context, {.variant = name});
        if (!times) return;
        auto& [before, after] = *times;
        // Time that a variant adds outside the layers, such as for a copy, is shared out among all the layers.
        const double burden = std::max(after[""] - before[""], 0.0) / std::max(total(before), 1e-9);
        for (const auto& [key, time] : before) {
            if (key.empty() || !after.contains(key)) continue;
            auto layer = std::ranges::find(tuned_.layers, key, &Tuned::Layer::key);
            if (layer == tuned_.layers.end()) layer = tuned_.layers.insert(layer, {key, "", time, time});
            const double share = after[key] / time + burden;
            if (share > kWorthwhile || share * layer->default_ms >= layer->best_ms) continue;
            layer->variant = name;
            layer->best_ms = share * layer->default_ms;
        }
    }

    /// Runs the winning variants together, and keeps them only if the whole model is then both correct and faster.
    void confirm() {
        Json file;
        add_to(file, tuned_);
        const std::string text = file.dump();
        const tensorpass::Context context(
            {.size = sizeof(tp_context_desc), .gl_loader = HeadlessContext::loader, .tuning = text.c_str()});
        const std::optional<std::array<Times, 2>> times = trial("the set of winners", context, {});
        tuned_.before_ms = tuned_.after_ms = total((times ? *times : race({&untuned_, &untuned_}))[0]);
        const bool changed =
            std::ranges::any_of(tuned_.layers, [](const Tuned::Layer& layer) { return !layer.variant.empty(); });
        if (changed && times && total((*times)[1]) < tuned_.before_ms) {
            tuned_.after_ms = total((*times)[1]);
            return;
        }
        for (Tuned::Layer& layer : tuned_.layers) layer = {layer.key, "", layer.default_ms, layer.default_ms};
    }

    const ModelFile& file_;
    const Device device_;
    std::vector<Array> inputs_;
    Session untuned_;
    std::vector<Array> expected_;
    std::map<std::string, std::string> sources_;
    Tuned tuned_;
};

}  // namespace

std::string Tuned::summary() const {
    return fmt::format("{:.3f} ms before, {:.3f} ms after; {} of {} {} changed", before_ms, after_ms,
                       std::ranges::count_if(layers, [](const Layer& layer) { return !layer.variant.empty(); }),
                       layers.size(), layers.size() == 1 ? "layer" : "layers");
}

Tuned tune(const ModelFile& file, const std::vector<Shape>& shapes, const Watcher& watcher,
           const DeviceOptions& device) {
    return Tuner(file, shapes, device).run(watcher);
}

void require_tuning_file(const std::filesystem::path& path) {
    read_tuning(path);
}

void save_tuning(const Tuned& tuned, const std::filesystem::path& path) {
    Json file = read_tuning(path);
    add_to(file, tuned);
    const std::string text = file.dump(2) + "\n";
    write_file(path, std::as_bytes(std::span(text)));
}

}  // namespace tp::toolkit

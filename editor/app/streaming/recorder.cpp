#include "editor/app/streaming/recorder.hpp"

#include <algorithm>
#include <chrono>

#include "editor/toolkit/results/choices.hpp"
#include "editor/toolkit/results/run_results.hpp"
#include "editor/toolkit/running/session.hpp"
#include "runtime/model/error.hpp"

namespace tp::editor {
namespace {

using inspector::View;

constexpr size_t kMostLanes = 8;
constexpr size_t kMostStateBytes = 128 << 20;

size_t bytes_of(const std::vector<Array>& arrays) {
    size_t bytes = 0;
    for (const Array& array : arrays) bytes += array.bytes.size();
    return bytes;
}

Array read_state(tensorpass::Instance& instance, const StatePair& pair) {
    const tp_tensor_info info = instance.tensor(pair.input);
    std::vector<std::byte> bytes(info.bytes);
    if (!bytes.empty())
        instance.read_state(pair.input, 0, info.rank > 0 ? static_cast<uint32_t>(info.dims[pair.batch_axis]) : 1,
                            bytes);
    return {static_cast<ElementType>(info.type), Shape(info.dims, info.dims + info.rank), Bytes(std::move(bytes))};
}

}  // namespace

bool finish_run(tensorpass::Instance& instance, const Model& model, float budget_ms) {
    if (const tp_instance_status status = instance.status(); status.running == 0 && status.outdated != 0) {
        // A run would use the last plan with its inputs. Asking for a shape throws if there will be no new one.
        tp_tensor_info info = TP_INIT(tp_tensor_info);
        tensorpass::attempt(tp_instance_get_tensor, instance.handle(),
                            model.tensors[model.main().outputs[0]].name.c_str(), &info);
        return false;
    }
    return instance.advance(budget_ms) && instance.status().running == 0;
}

Recorder::Recorder(const demo::Gl& gl, const Document& document, const Inputs& inputs)
    : model_(document.model), instance_(*document.loaded), inputs_(gl, model_, *document.loaded, instance_) {
    inputs_.all = inputs.all;
    inputs_.seconds = inputs.seconds;
    for (Input& input : inputs_.all) input.changed = true;
    for (const TensorIndex index : model_.main().outputs) {
        const Tensor& output = model_.tensors[index];
        const bool is_state = std::ranges::count(model_.settings.state_pairs, output.name, &StatePair::output) > 0;
        if (!is_state && lanes.size() < kMostLanes) lanes.push_back({&output});
    }
    // A model's only output may be its state too.
    if (lanes.empty()) lanes.push_back({&model_.tensors[model_.main().outputs[0]]});
}

int64_t Recorder::kept_step(int64_t step) const {
    return model_.settings.state_pairs.empty() ? step : std::min(step / spacing_, std::ssize(states_) - 1) * spacing_;
}

void Recorder::restore(int64_t step, tensorpass::Instance& instance) const {
    const std::vector<StatePair>& pairs = model_.settings.state_pairs;
    for (size_t i = 0; i < pairs.size(); ++i) {
        const Array& state = states_[step / spacing_][i];
        instance.set_shape(pairs[i].input, state.shape);
        instance.write(pairs[i].input, static_cast<tp_type>(state.type), state.bytes.data(), state.bytes.size());
    }
}

void Recorder::keep_state() {
    if (model_.settings.state_pairs.empty() || done_ != std::ssize(states_) * spacing_) return;
    std::vector<Array> state;
    state.reserve(model_.settings.state_pairs.size());
    for (const StatePair& pair : model_.settings.state_pairs) state.push_back(read_state(instance_, pair));
    state_bytes_ += bytes_of(states_.emplace_back(std::move(state)));
    if (state_bytes_ <= kMostStateBytes || states_.size() < 3) return;
    std::vector<std::vector<Array>> halved;
    state_bytes_ = 0;
    for (size_t i = 0; i < states_.size(); i += 2) state_bytes_ += bytes_of(halved.emplace_back(std::move(states_[i])));
    states_ = std::move(halved);
    spacing_ *= 2;
}

void Recorder::add(Lane& lane, const inspector::Port& port, const inspector::Ports& ports) const {
    try {
        const std::optional<View> stored = toolkit::stored_view(model_, port.name);
        const inspector::Result result = inspector::decode(stored.value_or(lane.guess->view), port, ports);
        const Input* heard = inputs_.sound();
        const bool echoes_input = !stored && heard != nullptr && result.view.kind == View::Kind::Line &&
                                  (port.values.shape == heard->shape || port.values.count() == heard->hop);
        const bool is_sound = result.view.kind == View::Kind::Waveform || echoes_input;
        if (!is_sound || heard == nullptr) return lane.track.add(result);
        const inspector::Curve samples = inspector::mixed(inspector::curves_of(result.values, 2));
        // Where the windows overlap, each adds only what is new.
        const int64_t count =
            std::ssize(samples) == heard->window() ? std::min(heard->hop, heard->window()) : std::ssize(samples);
        lane.sound.insert(lane.sound.end(), samples.end() - count, samples.end());
    } catch (const std::invalid_argument& error) {
        lane.problem = error.what();
    } catch (const Error& error) {
        lane.problem = error.what();
    }
}

bool Recorder::record() {
    inspector::Ports ports;
    for (const Input& input : inputs_.all) {
        inspector::Port& port =
            ports.inputs.emplace_back(inspector::Port{input.tensor->name, {TP_FLOAT32, input.shape}});
        if (input.axes) port.layout = input.axes->channels == 1 ? TP_LAYOUT_NCHW : TP_LAYOUT_NHWC;
    }
    for (const Lane& lane : lanes)
        ports.outputs.push_back(
            toolkit::port_of(model_, *lane.tensor, toolkit::read_output(instance_, lane.tensor->name)));
    bool holds = true;
    for (size_t i = 0; i < lanes.size(); ++i) {
        std::optional<inspector::Guess>& known = lanes[i].guess;
        const inspector::Guess guess = inspector::guess_view(ports.outputs[i], ports);
        // Evidence can only grow, so a recording starts again only a few times.
        if (!known || guess.evidence > known->evidence) {
            holds = holds && (!known || known->view == guess.view);
            known = guess;
        }
        add(lanes[i], ports.outputs[i], ports);
    }
    return holds;
}

void Recorder::rewind() {
    for (Lane& lane : lanes) lane = {lane.tensor, lane.guess};
    restore(0, instance_);
    done_ = 0;
}

void Recorder::update(float budget_ms) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<float, std::milli>(budget_ms);
    while (!finished() && std::chrono::steady_clock::now() < deadline) {
        if (!fed_) {
            inputs_.step = done_;
            inputs_.feed();
            keep_state();
            fed_ = true;
        }
        if (!finish_run(instance_, model_, budget_ms)) return;
        fed_ = false;
        const bool holds = record();
        ++done_;
        if (!holds) rewind();
        // The timeline may go to the next step at once, and needs its state.
        keep_state();
    }
}

}  // namespace tp::editor

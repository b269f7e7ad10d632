#include "runtime/compile/plan.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace tp::compile {
namespace {

bool same_but_for_size(const Textures& a, const Textures& b) {
    return std::ranges::equal(a, b, [](TextureSpec first, const TextureSpec& second) {
        first.width = second.width;
        first.height = second.height;
        return first == second;
    });
}

/// Whether two requests agree in all but their lengths and values.
bool same_structure(const Request& a, const Request& b) {
    const auto same_input = [](const InputRequest& first, const InputRequest& second) {
        return first.tensor.shape.size() == second.tensor.shape.size() && first.textures == second.textures &&
               first.reserved == second.reserved && first.counted == second.counted;
    };
    return a.options == b.options && a.device.tuning == b.device.tuning && a.rows.has_value() == b.rows.has_value() &&
           a.start == b.start && a.received == b.received && std::ranges::equal(a.inputs, b.inputs, same_input) &&
           std::ranges::equal(a.output_textures, b.output_textures, same_but_for_size);
}

bool has_values(const Port& port, const std::optional<Array>& given, const ir::Lengths& lengths) {
    if (!port.assumed && port.elements.empty()) return true;
    if (!given) return false;
    for (int64_t i = 0; i < std::ssize(port.elements); ++i) {
        if (lengths(port.elements[i]) != given->integer(i)) return false;
    }
    return !port.assumed || given->bytes.data() == port.assumed->bytes.data() ||
           std::ranges::equal(port.assumed->bytes.span(), given->bytes.span());
}

}  // namespace

bool Plan::serves(const Request& other, RunSizes& sizes) const {
    if (!same_structure(request, other)) return false;
    // A symbol that nothing has used must not keep the plan from serving.
    const auto length = [&](size_t symbol) {
        const Source& source = sources[symbol];
        const bool unused = source.kind == Source::Kind::Element && inputs[source.port].elements.empty();
        return unused ? symbols->variables()[symbol].length : length_of(other, source);
    };
    if (!sizes.lengths.set(*symbols, length)) return false;
    sizes.ports.resize(inputs.size() + outputs.size());
    for (size_t i = 0; i < sizes.ports.size(); ++i) {
        Form& form = sizes.ports[i];
        form = port(i);
        std::ranges::transform(port(i).sizes, form.shape.begin(), std::cref(sizes.lengths));
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
        const ops::InputSpec& input = other.inputs[i].tensor;
        if (input.shape != sizes.ports[i].shape || !has_values(inputs[i], input.values, sizes.lengths)) return false;
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i].in_place && other.inputs[outputs[i].in_place->input].updated_into != i) return false;
        for (size_t axis = 0; axis < outputs[i].picture.size(); ++axis) {
            if (sizes.lengths(outputs[i].picture[axis]) != length_of(other, {Source::Kind::Picture, i, axis}))
                return false;
        }
    }
    return true;
}

void Plan::size_passes(const ir::Lengths& lengths, graph::Dispatches& dispatches) const {
    dispatches.passes.resize(sizings.size());
    dispatches.uniforms.clear();
    for (size_t i = 0; i < sizings.size(); ++i) {
        const kernels::Sizing& sizing = sizings[i];
        const size_t first = dispatches.uniforms.size();
        for (const kernels::SizeUniform& uniform : sizing.uniforms)
            dispatches.uniforms.push_back({uniform.slot, uniform.value(lengths(uniform.size))});
        dispatches.passes[i] = {sizing.items_for(lengths), lengths(sizing.period), first, dispatches.uniforms.size(),
                                lengths(sizing.iterations)};
    }
}

PassWork Plan::work(const graph::Pass& pass, const ir::Lengths& lengths) const {
    const kernels::Sizing& sizing = sizings[pass.kernel];
    const int64_t all = sizing.items_for(lengths);
    const int64_t first = pass.bands.front().first;
    const int64_t end = std::clamp(all, first, pass.bands.back().end);
    const int64_t iterations = pass.loop ? lengths(sizings[graph.passes[pass.loop->second].kernel].iterations) : 1;
    // A pass that is a part of its kernel's items has their share.
    const auto each = static_cast<double>(iterations * lengths(notes[pass.tag].all_multiply_adds)) /
                      static_cast<double>(std::max<int64_t>(all, 1));
    return {end - first,
            std::llround(each * static_cast<double>(end)) - std::llround(each * static_cast<double>(first)),
            iterations};
}

}  // namespace tp::compile

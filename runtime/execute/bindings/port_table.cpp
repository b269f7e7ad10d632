#include "runtime/execute/bindings/port_table.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/model/error.hpp"

namespace tp::execute {

PortTable::PortTable(const ModelSource& source) : input_count_(source.inputs().size()), tensors_(source.inputs()) {
    tensors_.insert(tensors_.end(), source.outputs().begin(), source.outputs().end());
    by_name_.resize(size());
    std::iota(by_name_.begin(), by_name_.end(), 0);
    std::ranges::sort(by_name_, {}, [&](size_t port) { return key_of(port); });
    partners_.resize(size());
    std::iota(partners_.begin(), partners_.end(), 0);
    for (const StatePair& pair : source.state_pairs()) {
        const size_t input = find(pair.input, kInputs);
        const size_t output = find(pair.output, kOutputs);
        partners_[input] = output;
        // An output that feeds several inputs cannot share a buffer with any of them.
        if (partners_[output] != output) feeds_several_ = true;
        partners_[output] = input;
    }
}

void PortTable::replace_pinned(const std::vector<Tensor>& pinned) {
    tensors_.resize(model_port_count());
    tensors_.insert(tensors_.end(), pinned.begin(), pinned.end());
}

size_t PortTable::find(std::string_view name, Roles roles) const {
    // A pinned input is read through its copy, which has the same name.
    for (size_t i = model_port_count(); (roles & kOutputs) && i < size(); ++i) {
        if (tensors_[i].name == name) return i;
    }
    const size_t first = roles & kInputs ? 0 : input_count_;
    const size_t end = roles & kOutputs ? size() : input_count_;
    const auto found =
        std::ranges::lower_bound(by_name_, std::pair(name, first), {}, [&](size_t port) { return key_of(port); });
    if (found != by_name_.end() && *found < end && tensors_[*found].name == name) return *found;
    std::string known;
    for (size_t i = first; i < end; ++i) known += (known.empty() ? "" : ", ") + quote(tensors_[i].name);
    fail(Fault::UnknownName, "the model has no {} named {}; it has {}",
         roles == kAll      ? "input or output"
         : roles == kInputs ? "input"
                            : "output",
         quote(name), known.empty() ? "none" : known);
}

}  // namespace tp::execute

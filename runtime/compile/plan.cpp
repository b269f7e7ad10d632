#include "runtime/compile/plan.hpp"

#include <algorithm>

namespace tp::compile {

bool Plan::serves(const Request& other) const {
    if (other.options != request.options || other.output_textures != request.output_textures) return false;
    if (other.device.tuning != request.device.tuning || other.partial_batches != request.partial_batches) return false;
    if (other.start != request.start || other.received != request.received) return false;
    for (size_t i = 0; i < inputs.size(); ++i) {
        const InputRequest& input = other.inputs[i];
        if (input.tensor.shape != inputs[i].shape || input.textures != request.inputs[i].textures) return false;
        const std::optional<Array>& assumed = inputs[i].assumed;
        const std::optional<Array>& given = input.tensor.values;
        if (!assumed || (given && given->bytes.data() == assumed->bytes.data())) continue;
        if (!given || !std::ranges::equal(assumed->bytes.span(), given->bytes.span())) return false;
    }
    return true;
}

}  // namespace tp::compile

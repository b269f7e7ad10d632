#include "runtime/ops/table.hpp"

namespace tp::ops {

std::span<const Family> families() {
    static const std::array kFamilies{
        elementwise_family(), activation_family(), product_family(),   pooling_family(),   normalisation_family(),
        reduction_family(),   resize_family(),     movement_family(),  indexing_family(),  scatter_family(),
        ordering_family(),    selection_family(),  creation_family(),  warping_family(),   recurrent_family(),
        attention_family(),   control_family(),    quantised_family(), qoperator_family(), algebra_family(),
        signal_family(),      loss_family(),       random_family()};
    return kFamilies;
}

const Row* find_row(std::string_view type, int64_t opset, std::string_view domain) {
    const Row* found = nullptr;
    for (const Family& family : families()) {
        for (const Row& row : family.rows) {
            if (row.type != type || row.domain != domain) continue;
            if (row.since <= opset && (found == nullptr || row.since > found->since)) found = &row;
        }
    }
    return found;
}

}  // namespace tp::ops

#include "runtime/ops/table.hpp"

#include <algorithm>

namespace tp::ops {

std::vector<AttributeRule> Row::rules() const {
    std::vector<AttributeRule> all(more_attributes.begin(), more_attributes.end());
    all.insert(all.begin(), attributes.begin(), std::ranges::find(attributes, "", &AttributeRule::name));
    return all;
}

std::span<const Family> families() {
    static const std::array kFamilies{
        elementwise_family(), activation_family(), product_family(),   pooling_family(),      normalisation_family(),
        reduction_family(),   resize_family(),     movement_family(),  indexing_family(),     scatter_family(),
        ordering_family(),    selection_family(),  creation_family(),  warping_family(),      recurrent_family(),
        attention_family(),   control_family(),    sequences_family(), quantised_family(),    algebra_family(),
        signal_family(),      loss_family(),       random_family(),    experimental_family(), fused_family(),
        transformer_family(), qoperator_family(),  low_bit_family(),   features_family(),     linear_models_family(),
        trees_family()};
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

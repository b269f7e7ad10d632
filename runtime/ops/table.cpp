#include "runtime/ops/table.hpp"

namespace tp::ops {

std::span<const Family> families() {
    static const std::array kFamilies{elementwise_family(),   activation_family(), product_family(), pooling_family(),
                                      normalisation_family(), reduce_family(),     resize_family(),  movement_family(),
                                      indexing_family(),      creation_family()};
    return kFamilies;
}

const Row* find_row(std::string_view type, int64_t opset) {
    const Row* found = nullptr;
    for (const Family& family : families()) {
        for (const Row& row : family.rows) {
            if (row.type == type && row.since <= opset && (found == nullptr || row.since > found->since)) found = &row;
        }
    }
    return found;
}

}  // namespace tp::ops

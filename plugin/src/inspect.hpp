#pragma once

#include <deque>

#include "plugin/src/boundary.hpp"
#include "tensorpass_inspect.h"

// What the views of tensorpass_inspect.h share.
namespace tp::plugin {

/// Owns the text and lists that a view points to.
class ViewStore {
public:
    const char* keep(std::string text) { return texts_.emplace_back(std::move(text)).c_str(); }
    tp_indices keep(std::vector<uint32_t> indices) { return indices_of(lists_.emplace_back(std::move(indices))); }

    static tp_indices indices_of(const std::vector<uint32_t>& indices) {
        return {indices.data(), static_cast<uint32_t>(indices.size())};
    }

private:
    std::deque<std::string> texts_;
    std::deque<std::vector<uint32_t>> lists_;
};

inline tp_array array_of(ElementType type, const Shape& shape, const void* data = nullptr) {
    tp_array array{static_cast<int32_t>(type), static_cast<int32_t>(shape.size()), {}, data};
    std::ranges::copy(shape, array.dims);
    return array;
}

/// The model behind a view that tp_inspect_open or tp_inspect_model made.
const std::shared_ptr<const Model>& model_of(const tp_model_view* view);

}  // namespace tp::plugin

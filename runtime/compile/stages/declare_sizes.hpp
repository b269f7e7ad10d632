#pragma once

#include <memory>

#include "runtime/compile/request.hpp"
#include "runtime/ir/sizes/symbols.hpp"

namespace tp::compile {

/// The numbers of a request, as sizes. Those that may change from run to run are symbols.
struct DeclaredSizes {
    std::shared_ptr<ir::Symbols> symbols = std::make_shared<ir::Symbols>();
    /// What each symbol stands for, by its number.
    std::vector<Source> sources;
    Capacities capacities;

    /// For each input, its shape, and its elements if they are a few integers that the host knows.
    std::vector<ir::Sizes> shapes;
    std::vector<ir::Sizes> elements;
    /// For each output that goes to a texture, the height and the width.
    std::vector<ir::Sizes> pictures;
    /// For a partial batch, its rows.
    ir::Size rows;
};

/// Refuses input shapes that give one of the model's symbols two lengths.
DeclaredSizes declare_sizes(const Model& model, const Request& request, Room room);

}  // namespace tp::compile

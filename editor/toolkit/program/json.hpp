#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace tp::toolkit {

using Json = nlohmann::ordered_json;

/// Prints JSON on standard output. A model's names may hold any bytes, so those that are not UTF-8 are replaced by
/// U+FFFD to keep the output valid.
inline void print_json(const Json& json) {
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace tp::toolkit

#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace tp::toolkit {

using Json = nlohmann::ordered_json;

/// A model's names may be any bytes. Those that are not UTF-8 become U+FFFD, so the output is always valid JSON.
inline void print_json(const Json& json) {
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace tp::toolkit

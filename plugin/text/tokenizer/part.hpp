#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "plugin/text/tokenizer/pattern.hpp"

namespace tp::text {

/// One more than the greatest number that a token may have.
constexpr int32_t kMostTokens = 1 << 22;

/// An object in a tokenizer.json. A field that is null counts as missing, and one of the wrong type is refused.
class Part {
public:
    /// `kind` names the part in messages.
    Part(const nlohmann::json& json, const char* kind);

    bool has(const char* key) const { return json_->contains(key) && !(*json_)[key].is_null(); }
    const nlohmann::json& list(const char* key) const;
    const nlohmann::json& object(const char* key) const;
    Part part(const char* key) const { return {object(key), key}; }
    const std::string& text(const char* key) const;
    std::string text(const char* key, const char* fallback) const { return has(key) ? text(key) : fallback; }
    bool flag(const char* key, bool fallback) const;
    /// A whole number below kMostTokens.
    int32_t number(const char* key) const;
    int32_t number(const char* key, int32_t fallback) const { return has(key) ? number(key) : fallback; }
    Pattern pattern() const;
    const nlohmann::json& json() const { return *json_; }

    /// Returns the steps of the part `key`, which may be missing, one step, or a Sequence of those in the list `items`.
    std::vector<Part> steps(const char* key, const char* items) const;

    /// Refuses the part's type, or the value of one of its fields, as not supported.
    [[noreturn]] void refuse(const char* key = "type") const;

private:
    const nlohmann::json& field(const char* key, nlohmann::json::value_t type, const char* expected) const;

    const nlohmann::json* json_;
    const char* kind_;
};

/// Reads a whole number below kMostTokens.
int32_t token_number(const nlohmann::json& json, const char* what);

}  // namespace tp::text

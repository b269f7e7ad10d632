#include "plugin/text/tokenizer/part.hpp"

#include "plugin/text/failure.hpp"

namespace tp::text {

using Type = nlohmann::json::value_t;

Part::Part(const nlohmann::json& json, const char* kind) : json_(&json), kind_(kind) {
    if (!json.is_object()) fail(TP_ERROR_BAD_MODEL, "the {} is of the type {}, not an object", kind, json.type_name());
}

const nlohmann::json& Part::field(const char* key, Type type, const char* expected) const {
    if (!has(key)) fail(TP_ERROR_BAD_MODEL, "the {} has no '{}'", kind_, key);
    const nlohmann::json& value = (*json_)[key];
    if (value.type() != type) fail(TP_ERROR_BAD_MODEL, "the '{}' of the {} is not {}", key, kind_, expected);
    return value;
}

const nlohmann::json& Part::list(const char* key) const {
    return field(key, Type::array, "a list");
}

const nlohmann::json& Part::object(const char* key) const {
    return field(key, Type::object, "an object");
}

const std::string& Part::text(const char* key) const {
    return field(key, Type::string, "a string").get_ref<const std::string&>();
}

bool Part::flag(const char* key, bool fallback) const {
    return has(key) ? field(key, Type::boolean, "true or false").get<bool>() : fallback;
}

int32_t Part::number(const char* key) const {
    return token_number(field(key, Type::number_unsigned, "a whole number"), key);
}

Pattern Part::pattern() const {
    const Part given = part("pattern");
    return given.has("String") ? Pattern::literal(given.text("String")) : Pattern(given.text("Regex"));
}

std::vector<Part> Part::steps(const char* key, const char* items) const {
    constexpr size_t kMostSteps = 64;
    std::vector<Part> steps;
    std::vector<Part> waiting;
    if (has(key)) waiting.push_back(part(key));
    while (!waiting.empty()) {
        const Part next = waiting.back();
        waiting.pop_back();
        if (next.text("type") != "Sequence") {
            steps.push_back(next);
            continue;
        }
        const nlohmann::json& members = next.list(items);
        for (size_t i = members.size(); i-- > 0;) waiting.emplace_back(members[i], key);
    }
    if (steps.size() > kMostSteps) fail(TP_ERROR_UNSUPPORTED, "the {} has more than {} steps", key, kMostSteps);
    return steps;
}

void Part::refuse(const char* key) const {
    fail(TP_ERROR_UNSUPPORTED, "a {} whose {} is {} is not supported", kind_, key, quote(text(key)));
}

int32_t token_number(const nlohmann::json& json, const char* what) {
    if (!json.is_number_unsigned() || json.get<uint64_t>() >= kMostTokens)
        fail(TP_ERROR_BAD_MODEL, "a number for '{}' is not a whole number below {}", what, kMostTokens);
    return json.get<int32_t>();
}

}  // namespace tp::text

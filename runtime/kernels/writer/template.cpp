#include "runtime/kernels/writer/template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <vector>

#include "shaders/shaders.hpp"

namespace tp::kernels {
namespace {

/// Removes and returns the text up to `separator`, which is dropped.
std::string_view take(std::string_view& text, std::string_view separator) {
    const size_t end = std::min(text.find(separator), text.size());
    const std::string_view head = text.substr(0, end);
    text.remove_prefix(std::min(end + separator.size(), text.size()));
    return head;
}

std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
    take(text, before);
    return take(text, after);
}

int64_t evaluate(std::string_view product, const Constants& constants) {
    int64_t result = 1;
    while (!product.empty()) {
        const std::string_view factor = take(product, " * ");
        const auto named = constants.find(factor);
        result *= named != constants.end() ? named->second : std::stoll(std::string(factor));
    }
    return result;
}

/// Updates `taken` if the line is part of a conditional. Returns true if that conditional is decided here.
bool follow_conditional(std::string_view line, const Constants& constants, std::vector<std::optional<bool>>& taken) {
    if (line.starts_with("#if")) {
        const auto named = constants.find(between(line, "#if ", "\n"));
        return taken.emplace_back(named == constants.end() ? std::nullopt : std::optional(named->second != 0))
            .has_value();
    }
    if (line != "#else" && line != "#endif") return false;
    const std::optional<bool> branch = taken.back();
    if (branch) taken.back() = !*branch;
    if (line == "#endif") taken.pop_back();
    return branch.has_value();
}

std::string expand(std::string_view text, const Constants& constants) {
    std::string result;
    // For each open conditional, whether its present branch is taken, or nothing if it is left to the driver.
    std::vector<std::optional<bool>> taken;
    while (!text.empty()) {
        const std::string_view line = take(text, "\n");
        if (follow_conditional(line, constants, taken) || std::ranges::count(taken, false) > 0) continue;
        if (line.starts_with("#include")) {
            result += expand_shader(between(line, "\"", "\""), constants);
        } else if (line.ends_with("#pragma unroll")) {
            const std::string_view header = take(text, "\n");
            const std::string_view indent = header.substr(0, header.find("for"));
            const std::string body = expand(take(text, fmt::format("\n{}}}", indent)), constants);
            take(text, "\n");
            const int64_t count = evaluate(between(header, " < ", ";"), constants);
            for (int64_t i = 0; i < count; ++i) {
                result += fmt::format("{0}{{ const int {1} = {2};\n{3}{0}}}\n", indent, between(header, "(int ", " "),
                                      i, body);
            }
        } else {
            result.append(line) += '\n';
        }
    }
    return result;
}

}  // namespace

std::string expand_shader(std::string_view name, const Constants& constants, std::optional<size_t> copy) {
    std::string_view text = shaders::source(name);
    if (text.empty()) throw std::logic_error(fmt::format("there is no shader {}", name));
    if (!copy) return expand(text, constants);
    std::string numbered(take(text, "$"));
    while (!text.empty()) numbered += fmt::format("{}{}", *copy, take(text, "$"));
    return expand(numbered, constants);
}

}  // namespace tp::kernels

// write_operator_page [--check] PAGE: writes the operator table into the page, from its heading on.
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "runtime/ops/table.hpp"

namespace {

using namespace tp::ops;

constexpr std::string_view kHeading = "## Supported operators\n";

std::string describe(const AttributeRule& rule) {
    std::vector<std::string> notes;
    if (!rule.choices.empty() && rule.choices != "0|1") {
        notes.emplace_back(rule.choices);
        std::ranges::replace(notes.back(), '|', '/');
    }
    if (rule.first > 1) notes.push_back(fmt::format("from {}", rule.first));
    if (rule.last < kNewestOpset) notes.push_back(fmt::format("to {}", rule.last));
    return notes.empty() ? fmt::format("`{}`", rule.name) : fmt::format("`{}` ({})", rule.name, fmt::join(notes, ", "));
}

std::string describe(const Row& row) {
    int last = row.since;
    while (last < kNewestOpset && find_row(row.type, last + 1, row.domain) == &row) ++last;
    std::vector<std::string> attributes;
    for (const AttributeRule& rule : row.rules()) {
        if (rule.first <= last && rule.last >= row.since) attributes.push_back(describe(rule));
    }
    const std::string domain = row.domain.empty() ? "" : fmt::format(" (`{}`)", row.domain);
    const std::string end = last == kNewestOpset ? " on" : last > row.since ? fmt::format(" to {}", last) : "";
    return fmt::format("| {}{} | {}{} | {} |\n", row.type, domain, row.since, end, fmt::join(attributes, ", "));
}

std::string tables() {
    std::set<std::string_view> types;
    std::string text;
    for (const Family& family : families()) {
        text += fmt::format("\n### {}\n\n| Operator | Opsets | Attributes |\n|---|---|---|\n", family.name);
        for (const Row& row : family.rows) {
            types.insert(row.type);
            text += describe(row);
        }
    }
    return fmt::format(
        "{}\nTensorpass supports these {} operators, up to opset {}. "
        "Where an attribute is supported only with some values\n"
        "or in some opsets, those follow it in brackets. For example, `broadcast` (to 6) is accepted up to opset 6.\n"
        "\n<!-- This section is generated from runtime/ops by `cmake --build build --target operator_page`. -->\n{}",
        kHeading, types.size(), kNewestOpset, text);
}

}  // namespace

int main(int argc, char** argv) {
    const bool check = argc == 3 && std::string_view(argv[1]) == "--check";
    if (argc != 2 && !check) {
        fmt::print(stderr, "usage: write_operator_page [--check] PAGE\n");
        return 2;
    }
    const char* path = argv[argc - 1];
    std::ostringstream contents;
    contents << std::ifstream(path).rdbuf();
    const std::string page = contents.str();
    if (page.find(kHeading) == std::string::npos) {
        fmt::print(stderr, "{} cannot be read, or lacks the heading {}", path, kHeading);
        return 1;
    }
    const std::string current = page.substr(0, page.find(kHeading)) + tables();
    if (current == page || (!check && std::ofstream(path) << current << std::flush)) return 0;
    fmt::print(stderr, "{} {}\n", path, check ? "is out of date; build the target operator_page" : "cannot be written");
    return 1;
}

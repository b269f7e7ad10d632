#pragma once

#include <set>
#include <sstream>
#include <string>

namespace tp::test {

/// Returns the flags that a --help text lists, sorted and separated by spaces.
inline std::string flags_in(const std::string& help) {
    std::set<std::string> flags;
    std::istringstream lines(help);
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("  -")) continue;
        std::istringstream names(line.substr(2, line.find(' ', 2) - 2));
        for (std::string name; std::getline(names, name, ',');) flags.insert(name);
    }
    std::string text;
    for (const std::string& flag : flags) text += (text.empty() ? "" : " ") + flag;
    return text;
}

}  // namespace tp::test

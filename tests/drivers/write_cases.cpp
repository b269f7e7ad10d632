// Writes each of the kernels' test cases as an asset, which is named after the case.
//
// usage: write_cases FOLDER
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

#include "editor/toolkit/selftest/kernel_cases.hpp"
#include "runtime/asset/asset.hpp"

int main(int count, char** words) try {
    if (count != 2) throw std::invalid_argument("give one folder");
    int number = 0;
    for (const auto& cases : {tp::toolkit::kernel_cases(), tp::toolkit::realistic_cases()}) {
        for (const auto& each : cases) {
            std::string name = each.name;
            std::ranges::replace_if(
                name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
            tp::asset::save(each.model,
                            std::filesystem::path(words[1]) / fmt::format("{:03}-{}.tpass", number++, name));
        }
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "write_cases: %s\n", error.what());
    return 1;
}

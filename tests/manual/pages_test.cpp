// What the pages say of the tree is there.
#include <sstream>

#include "tests/support/scratch.hpp"

namespace tp::test {
namespace {

namespace fs = std::filesystem;

const fs::path kRoot = TENSORPASS_SOURCE_DIR;

std::string text_of(const fs::path& path) {
    return std::string(as_text(read_file(path).span()));
}

std::string without_spaces(std::string text) {
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    return text;
}

std::vector<fs::path> pages() {
    std::vector<fs::path> found{kRoot / "README.md"};
    for (const auto& entry : fs::recursive_directory_iterator(kRoot / "docs")) {
        if (entry.path().extension() == ".md") found.push_back(entry);
    }
    return found;
}

/// As GitHub makes them from headings.
bool has_anchor(const fs::path& page, const std::string& anchor) {
    std::istringstream lines(text_of(page));
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with('#')) continue;
        std::string made;
        for (const unsigned char c : line.substr(line.find(' ') + 1)) {
            if (c == ' ' || c == '-') made += '-';
            if (std::isalnum(c)) made += static_cast<char>(std::tolower(c));
        }
        if (made == anchor) return true;
    }
    return false;
}

}  // namespace

TEST_CASE("every block of C or C++ is compiled here, or is an excerpt of a source file") {
    const std::string users =
        text_of(kRoot / "tests/manual/code_test.cpp") + text_of(kRoot / "tests/manual/c_blocks.c");
    std::istringstream lines(text_of(TENSORPASS_BLOCK_DIR "/blocks.txt"));
    int blocks = 0;
    for (std::string block, source; lines >> block && std::getline(lines.ignore(), source); ++blocks) {
        INFO(block, " ", source);
        if (source.empty()) {
            CHECK(users.find("#include \"" + block + "\"") != std::string::npos);
        } else {
            const std::string code = without_spaces(text_of(fs::path(TENSORPASS_BLOCK_DIR) / block));
            CHECK(without_spaces(text_of(kRoot / source)).find(code) != std::string::npos);
        }
    }
    CHECK(blocks > 5);
}

TEST_CASE("every link within the project leads somewhere, and the README lists every page") {
    const std::string readme = text_of(kRoot / "README.md");
    for (const fs::path& page : pages()) {
        INFO(page.string());
        if (page.filename() != "README.md")
            CHECK(readme.find("](" + page.lexically_relative(kRoot).string() + ")") != std::string::npos);
        const std::string text = text_of(page);
        for (size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
            const std::string link = text.substr(at + 2, text.find(')', at) - at - 2);
            if (link.starts_with("http")) continue;
            INFO(link);
            const size_t hash = link.find('#');
            const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
            REQUIRE(fs::exists(target));
            if (hash != std::string::npos) CHECK(has_anchor(target, link.substr(hash + 1)));
        }
    }
}

TEST_CASE("the API page names every function and status") {
    const std::string page = text_of(kRoot / "docs/reference/api.md");
    std::istringstream lines(text_of(kRoot / "tests/abi/surface.def"));
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("FUNCTION(") && !line.starts_with("VALUE(TP_ERROR")) continue;
        const std::string name = line.substr(line.find('(') + 1, line.find(',') - line.find('(') - 1);
        CHECK_MESSAGE(page.find('`' + name + '`') != std::string::npos, name);
    }
}

}  // namespace tp::test

// Checks the manual against the tree and the programs: its links, paths, excerpts and printed output.
#include <cstdlib>
#include <regex>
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

std::vector<fs::path> pages(const fs::path& root = kRoot) {
    std::vector<fs::path> found{root / "README.md"};
    for (const auto& entry : fs::recursive_directory_iterator(root / "docs")) {
        if (entry.path().extension() == ".md") found.push_back(entry);
    }
    return found;
}

/// The first group of each match of `pattern`, which is tried on one line at a time.
std::vector<std::string> matches(const std::string& text, const char* pattern) {
    const std::regex expression(pattern);
    std::vector<std::string> found;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        for (std::sregex_iterator at(line.begin(), line.end(), expression), end; at != end; ++at)
            found.push_back(at->str(1));
    }
    return found;
}

/// What the command line prints, after a newline, in an empty folder that has the sample models under `assets`.
std::string output_of(const std::string& arguments) {
    const Scratch folder;
    fs::create_directory_symlink(kRoot / "assets", folder / "assets");
    const std::string command =
        "cd '" + folder.path().string() + "' && '" TENSORPASS_PROGRAM "' " + arguments + " >out";
    REQUIRE(std::system(command.c_str()) == 0);
    return '\n' + text_of(folder / "out");
}

/// Whether a heading of the page has this anchor, by GitHub's rules.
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

// The packaging test sets the variable to the folder of an installed manual.
TEST_CASE("every link leads to a page, a heading or a picture of the manual") {
    const char* installed = std::getenv("TENSORPASS_INSTALLED_MANUAL");
    const fs::path root = installed != nullptr ? installed : kRoot;
    REQUIRE(pages(root).size() == pages().size());
    for (const fs::path& page : pages(root)) {
        for (const std::string& link : matches(text_of(page), R"(\]\(([^)]*)\))")) {
            if (link.starts_with("http")) continue;
            INFO(page.string(), " links to ", link);
            const size_t hash = link.find('#');
            const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
            // The source is not installed, so a link to it would be dead there.
            const std::string top = target.lexically_normal().lexically_relative(root).begin()->string();
            CHECK((top == "docs" || top == "README.md" || top == "LICENSE"));
            REQUIRE(fs::exists(target));
            if (hash != std::string::npos) CHECK(has_anchor(target, link.substr(hash + 1)));
        }
    }
}

TEST_CASE("the README and the index list every page") {
    for (const fs::path& folder : {kRoot, kRoot / "docs"}) {
        const std::string list = text_of(folder / "README.md");
        for (const fs::path& page : pages()) {
            if (page.filename() == "README.md") continue;
            const std::string link = "](" + page.lexically_relative(folder).string() + ")";
            CHECK_MESSAGE(list.find(link) != std::string::npos, folder.string(), " lacks ", link);
        }
    }
}

TEST_CASE("every path into the source that a page names is there") {
    for (const fs::path& page : pages()) {
        for (const std::string& path : matches(text_of(page), "`((assets|editor|plugin|runtime|shaders|tests)/[^` ]*)"))
            CHECK_MESSAGE(fs::exists(kRoot / path), page.string(), " names ", path);
    }
}

TEST_CASE("what a page says that the command line prints, it prints") {
    const std::string marker = "<!-- printed by: tensorpass ";
    int blocks = 0;
    for (const fs::path& page : pages()) {
        std::istringstream lines(text_of(page));
        std::string arguments;
        std::string printed;
        for (std::string line; std::getline(lines, line);) {
            if (line.starts_with(marker)) {
                arguments = line.substr(marker.size(), line.rfind(" -->") - marker.size());
                printed = output_of(arguments);
            } else if (!line.starts_with("<!-- printed by the same command")) {
                continue;
            }
            INFO(page.string(), ": tensorpass ", arguments);
            ++blocks;
            std::getline(lines, line);  // The opening fence.
            size_t at = 0;
            while (std::getline(lines, line) && line != "```") {
                if (line == "...") continue;
                at = printed.find('\n' + line + '\n', at);
                REQUIRE_MESSAGE(at != std::string::npos, line);
                at += line.size() + 1;
            }
        }
    }
    CHECK(blocks > 0);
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

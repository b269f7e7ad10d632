// surface.c holds the headers to surface.def. These hold the library to it, and see that it leaves nothing out.
#include <cstdlib>
#include <set>
#include <sstream>

#include "tensorpass.h"
#include "tests/support/scratch.hpp"

namespace tp::test {
namespace {

std::string output_of(const std::string& command) {
    const Scratch scratch;
    REQUIRE(std::system(fmt::format("cd '" TENSORPASS_SOURCE_DIR "' && ({}) >'{}'", command, to_utf8(scratch / "out"))
                            .c_str()) == 0);
    return scratch.read("out");
}

/// The lines of a command's output that the other's lacks.
std::string missing(const std::string& wanted, const std::string& given) {
    std::istringstream given_lines(output_of(given));
    std::set<std::string> known;
    for (std::string line; std::getline(given_lines, line);) known.insert(line);
    REQUIRE(known.size() > 10);
    std::istringstream wanted_lines(output_of(wanted));
    std::string rest;
    for (std::string line; std::getline(wanted_lines, line);) rest += known.contains(line) ? "" : line + " ";
    return rest;
}

std::string pinned(const char* kinds, const char* lists = "*surface.def") {
    return fmt::format(R"(grep -ohP '^({})\(\K\w+' tests/abi/{})", kinds, lists);
}

}  // namespace

TEST_CASE("each shared library exports the pinned functions, and nothing else") {
    for (const auto& [library, list] :
         {std::pair(TENSORPASS_LIBRARY, "surface.def"), std::pair(TENSORPASS_TEXT_LIBRARY, "text_surface.def")}) {
        const std::string exported = fmt::format("nm -D --defined-only --format=just-symbols '{}'", library);
        CHECK(missing(exported, pinned("FUNCTION", list)) == "");
        CHECK(missing(pinned("FUNCTION", list), exported) == "");
    }
}

TEST_CASE("every function, type and value of the headers is pinned") {
    const auto declared = [](const char* pattern) {
        return fmt::format("grep -ohP '{}' plugin/include/*.h plugin/text/include/*.h", pattern);
    };
    CHECK(missing(declared(R"(^TP_API \w+ \K\w+)"), pinned("FUNCTION")) == "");
    CHECK(missing(declared(R"(^typedef (struct|enum) \K\w+(?= \{))"), pinned("STRUCT|ENUM")) == "");
    CHECK(missing(declared(R"(\bTP_\w+(?= = ))"), pinned("VALUE")) == "");
}

TEST_CASE("the shared library needs only the C and C++ runtimes") {
    // `ld` is the dynamic loader, and the last three are in builds with sanitizers.
    const std::set<std::string> runtimes{"libc",      "libm", "libdl",   "libpthread", "librt",  "libgcc_s",
                                         "libstdc++", "ld",   "libasan", "libubsan",   "libtsan"};
    std::istringstream needed(output_of("objdump -p '" TENSORPASS_LIBRARY R"(' | grep -oP 'NEEDED +\K[^.-]+')"));
    std::set<std::string> found;
    for (std::string library; needed >> library; found.insert(library))
        CHECK_MESSAGE(runtimes.contains(library), library);
    CHECK(found.contains("libc"));
}

TEST_CASE("the header, the library and the build agree on the version") {
    CHECK(tp_version() == TP_VERSION);
    CHECK(fmt::format("{}.{}.{}", TP_VERSION / 10000, TP_VERSION / 100 % 100, TP_VERSION % 100) == TENSORPASS_VERSION);
}

}  // namespace tp::test

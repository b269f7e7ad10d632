#include "tests/support/shared_logging.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <regex>
#include <sstream>

namespace tp::test {
namespace {

constexpr std::array<std::string_view, 4> kDefinitions{
    "#define SHARED(type, name, length) shared type name[length]",
    "#define SHARED_LOAD(name, index) name[index]",
    "#define SHARED_STORE(name, index, value) name[index] = (value)",
    "#define SYNC() memoryBarrierShared(); barrier()",
};

// A store is a function, so that any load in its value is logged before it. The numbers 0 to 3 are SharedLog::Kind.
constexpr const char* kMacros = R"(
int tp_log_access(uint kind, int base, int count, int index, int line);
void tp_log_barrier(int line);
#define SHARED(type, name, count) shared type name[count]; void tp_store_##name(int tp_base, int tp_index, type tp_value, int tp_line) { name[tp_log_access(1u, tp_base, name.length(), tp_index, tp_line)] = tp_value; } type tp_sample_##name = type(0); int tp_base_##name = 0
#define TP_BASE_OF(name) tp_base_##name
#define TP_STORE_TO(name) tp_store_##name
#define SHARED_LOAD(name, index) name[tp_log_access(0u, TP_BASE_OF(name), name.length(), int(index), __LINE__)]
#define SHARED_STORE(name, index, value) TP_STORE_TO(name)(TP_BASE_OF(name), int(index), (value), __LINE__)
#define SYNC() memoryBarrierShared(); tp_log_barrier(__LINE__), barrier()
#define main tp_logged_main
)";

// This follows the shader, whose macros may have any name that does not start with tp_.
constexpr const char* kLogging = R"(
struct tp_Header {{ uint tp_source_id; uint tp_invocations; uint tp_shared_bytes; uint tp_totals[3 * {most}]; }};
layout(std430, binding = {binding}) writeonly buffer {block} {{ tp_Header tp_headers[2]; uint tp_events[]; }};
uint tp_next = 0u, tp_end = 0u, tp_barriers = 0u;

void tp_log(uint tp_kind, int tp_element, int tp_line) {{
    if (tp_next < tp_end) tp_events[tp_next] = tp_kind | (uint(tp_element) & 0x3fffu) << 2 | uint(tp_line) << 16;
    ++tp_next;
}}

int tp_log_access(uint tp_kind, int tp_base, int tp_count, int tp_index, int tp_line) {{
    bool tp_valid = uint(tp_index) < uint(tp_count);
    tp_log(tp_valid ? tp_kind : 3u, tp_base + tp_index, tp_line);
    return tp_valid ? tp_index : 0;
}}

void tp_log_barrier(int tp_line) {{
    tp_log(2u, 0, tp_line);
    ++tp_barriers;
}}

void main() {{
    int tp_elements = 0, tp_bytes = 0;
{arrays}
    uint tp_own = gl_LocalInvocationIndex, tp_size = gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z;
    uint tp_part = min(gl_WorkGroupID.x, 1u), tp_room = {events}u / tp_size;
    bool tp_watched = gl_WorkGroupID.x == 0u || gl_WorkGroupID.x == gl_NumWorkGroups.x - 1u;
    uint tp_first = tp_part * {events}u + tp_own * tp_room;
    tp_next = tp_first;
    tp_end = tp_watched ? tp_first + tp_room : 0u;
    if (tp_watched && tp_own == 0u) {{
        tp_headers[tp_part].tp_source_id = {id}u;
        tp_headers[tp_part].tp_invocations = tp_size;
        tp_headers[tp_part].tp_shared_bytes = uint(tp_bytes);
    }}
    tp_logged_main();
    if (tp_watched && tp_own < {most}u) {{
        tp_headers[tp_part].tp_totals[3u * tp_own] = 1u;
        tp_headers[tp_part].tp_totals[3u * tp_own + 1u] = tp_next - tp_first;
        tp_headers[tp_part].tp_totals[3u * tp_own + 2u] = tp_barriers;
    }}
}}
)";

constexpr const char* kPlaceArray = R"(#ifdef TP_ARRAY_{0}
    tp_base_{0} = tp_elements;
    tp_elements += {0}.length();
    tp_bytes += {0}.length() * tp_size_of(tp_sample_{0});
#endif
)";

// This is for a shader whose arrays are all in branches that the preprocessor skips.
constexpr const char* kNoLogging = R"(
void tp_log_barrier(int tp_line) {}
void main() { tp_logged_main(); }
)";

/// GLSL has no sizeof, so this returns an overload for each type. Three components are padded to four.
std::string size_functions() {
    std::string text;
    const auto add = [&](const std::string& type, int bytes) {
        text += fmt::format("int tp_size_of({} tp_value) {{ return {}; }}\n", type, bytes);
    };
    for (const auto& [scalar, prefix] :
         {std::pair("float", ""), {"int", "i"}, {"uint", "u"}, {"bool", "b"}, {"double", "d"}}) {
        const int bytes = *prefix == 'd' ? 8 : 4;
        add(scalar, bytes);
        for (const int size : {2, 3, 4}) add(fmt::format("{}vec{}", prefix, size), bytes * (size == 2 ? 2 : 4));
    }
    for (const int columns : {2, 3, 4}) {
        for (const int rows : {2, 3, 4}) add(fmt::format("mat{}x{}", columns, rows), columns * (rows == 2 ? 8 : 16));
    }
    return text;
}

/// Returns the lines without their comments, and with the four definitions blank.
std::vector<std::string> code_lines(const std::string& glsl) {
    std::vector<std::string> lines;
    std::istringstream stream(glsl);
    for (std::string line; std::getline(stream, line);) {
        line.resize(std::min(line.find("//"), line.size()));
        lines.push_back(std::ranges::count(kDefinitions, line) > 0 ? "" : line);
    }
    return lines;
}

}  // namespace

uint32_t shared_source_id(const std::string& glsl) {
    return static_cast<uint32_t>(std::hash<std::string>{}(glsl));
}

std::optional<std::string> with_shared_logging(const std::string& glsl) {
    if (glsl.find(kDefinitions[0]) == std::string::npos) return std::nullopt;
    static const std::regex declaration(R"(^\s*SHARED\([^,]+,\s*(\w+)\s*,)");
    std::string text;
    size_t after_directives = 0;
    std::vector<std::string> names;
    for (const std::string& line : code_lines(glsl)) {
        text += line + '\n';
        if (line.starts_with("#version") || line.starts_with("#extension")) after_directives = text.size();
        std::smatch match;
        if (line.find("SHARED(") == std::string::npos || !std::regex_search(line, match, declaration)) continue;
        text += fmt::format("#define TP_ARRAY_{}\n", match.str(1));
        if (std::ranges::count(names, match.str(1)) == 0) names.push_back(match.str(1));
    }
    text.insert(after_directives, kMacros);

    std::string arrays;
    std::string any_array = names.empty() ? "1" : "0";
    for (const std::string& name : names) {
        arrays += fmt::format(kPlaceArray, name);
        any_array += fmt::format(" || defined(TP_ARRAY_{})", name);
    }
    const std::string logging =
        fmt::format(kLogging, fmt::arg("most", SharedLog::kMaxInvocations), fmt::arg("binding", SharedLog::kBinding),
                    fmt::arg("block", SharedLog::kBlockName), fmt::arg("events", SharedLog::kEvents),
                    fmt::arg("arrays", arrays), fmt::arg("id", shared_source_id(glsl)));
    return fmt::format("{}#undef main\n#if {}\n{}{}#else{}#endif\n", text, any_array, size_functions(), logging,
                       kNoLogging);
}

std::vector<std::string> lines_outside_macros(const std::string& glsl) {
    static const std::regex direct(R"(\b(shared|barrier)\b)");
    std::vector<std::string> lines = code_lines(glsl);
    std::erase_if(lines, [](const std::string& line) {
        const bool suspect = line.find("shared") != std::string::npos || line.find("barrier") != std::string::npos;
        return !suspect || !std::regex_search(line, direct);
    });
    return lines;
}

}  // namespace tp::test

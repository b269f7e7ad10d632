#include "tests/support/hazards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>

namespace tp::test {
namespace {

using Words = std::vector<std::string_view>;

GLenum sampler_target(std::string_view type) {
    if (type.ends_with("Buffer")) return GL_TEXTURE_BUFFER;
    if (type.ends_with("3D")) return GL_TEXTURE_3D;
    return type.ends_with("2DArray") ? GL_TEXTURE_2D_ARRAY : GL_TEXTURE_2D;
}

std::optional<Declaration> declaration_in(const Words& words, bool opens_block) {
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    const auto keyword = std::ranges::find(words, "binding");
    const GLuint binding = words.end() - keyword > 1 ? std::stoul(std::string(keyword[1])) : 0;
    if (has("buffer")) return Declaration{Declaration::Kind::Storage, binding, !has("readonly")};
    if (!has("uniform")) return std::nullopt;
    if (opens_block) return Declaration{Declaration::Kind::UniformBlock, binding};
    const std::string_view type = words[words.size() - 2];
    if (type.find("sampler") <= 1) return Declaration{Declaration::Kind::Sampler, binding, false, sampler_target(type)};
    if (type.find("image") <= 1) return Declaration{Declaration::Kind::Image, binding, !has("readonly")};
    return std::nullopt;
}

bool overlap(const Touch& a, const Touch& b) {
    return a.begin < b.end && b.begin < a.end;
}

std::string describe(const Touch& earlier, const Touch& later) {
    const auto verb = [](const Touch& access) { return access.writes ? "write" : "read"; };
    const std::string place = later.object.kind == GL_TEXTURE
                                  ? fmt::format("texture {}", later.object.name)
                                  : fmt::format("bytes {} to {} of buffer {}", std::max(earlier.begin, later.begin),
                                                std::min(earlier.end, later.end), later.object.name);
    return fmt::format("{} after {} on {} lacks the barrier bit {:#x}", verb(later), verb(earlier), place, later.bit);
}

}  // namespace

std::vector<Declaration> parse_declarations(std::string_view glsl) {
    const auto in_word = [&](size_t at) {
        return at < glsl.size() && (std::isalnum(static_cast<unsigned char>(glsl[at])) != 0 || glsl[at] == '_');
    };
    std::vector<Declaration> declarations;
    Words words;
    for (size_t at = 0; at < glsl.size();) {
        const size_t start = at++;
        const char first = glsl[start];
        if (first == '#' || glsl.substr(start, 2) == "//") {
            at = glsl.find('\n', start);
        } else if (in_word(start)) {
            while (in_word(at)) ++at;
            words.push_back(glsl.substr(start, at - start));
        } else if (first == ';' || first == '{' || first == '}') {
            if (const auto found = declaration_in(words, first == '{')) declarations.push_back(*found);
            words.clear();
        }
    }
    return declarations;
}

std::optional<std::string> HazardLog::touch(const Touch& access) {
    std::vector<Record>& records = history_[access.object];
    const uint64_t guarded_until = last_barrier_[std::countr_zero(access.bit)];
    std::optional<std::string> hazard;
    for (const Record& record : records) {
        const bool unordered = record.access.is_shader_store() || access.is_shader_store();
        if (unordered && record.time > guarded_until && overlap(record.access, access)) {
            hazard = describe(record.access, access);
        }
    }
    // Forget the earlier accesses that this one covers: all of them for a write, and only the reads for a read.
    std::erase_if(records, [&](const Record& record) {
        return access.begin <= record.access.begin && record.access.end <= access.end &&
               (access.writes || !record.access.writes);
    });
    records.push_back({access, ++clock_});
    return hazard;
}

void HazardLog::barrier(GLbitfield bits) {
    ++clock_;
    for (size_t bit = 0; bit < last_barrier_.size(); ++bit) {
        if ((bits >> bit & 1) != 0) last_barrier_[bit] = clock_;
    }
}

bool HazardLog::in_use_after(uint64_t time, const Touch& access) const {
    const auto found = history_.find(access.object);
    return found != history_.end() && std::ranges::any_of(found->second, [&](const Record& record) {
               return record.time > time && (access.writes || record.access.writes) && overlap(record.access, access);
           });
}

}  // namespace tp::test

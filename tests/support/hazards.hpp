#pragma once

#include <glad/gl.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

// A model of OpenGL's rules for memory barriers (4.3 core, section 7.12.2), which needs no driver.
namespace tp::test {

/// A resource that a shader declares.
struct Declaration {
    enum class Kind : uint8_t { Storage, UniformBlock, Sampler, Image };
    Kind kind = Kind::Storage;
    GLuint binding = 0;
    bool writes = false;
    /// A sampler's texture target.
    GLenum target = 0;

    bool operator==(const Declaration&) const = default;
};

/// Returns the resources that a shader declares. Storage blocks and images count as written unless they are `readonly`.
std::vector<Declaration> parse_declarations(std::string_view glsl);

struct GlObject {
    /// GL_BUFFER or GL_TEXTURE.
    GLenum kind = GL_BUFFER;
    GLuint name = 0;

    bool operator<(const GlObject& other) const { return std::tie(kind, name) < std::tie(other.kind, other.name); }
};

/// A command's use of bytes of a buffer, or of a whole texture.
struct Touch {
    GlObject object;
    /// The barrier bit that covers this way of reaching memory.
    GLbitfield bit = 0;
    bool writes = false;
    int64_t begin = 0;
    int64_t end = INT64_MAX;

    /// Only a shader's stores need barriers. OpenGL orders every other kind of write by itself.
    bool is_shader_store() const {
        return writes && (bit == GL_SHADER_STORAGE_BARRIER_BIT || bit == GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
    }
};

/// Records one context's accesses and barriers, in order. When two accesses overlap and either is a shader's store, a
/// barrier with the later one's bit must lie between them.
class HazardLog {
public:
    /// Records an access, and returns a description of the hazard if it causes one.
    std::optional<std::string> touch(const Touch& access);
    void barrier(GLbitfield bits);

    /// Forgets an object that was deleted or given new storage.
    void forget(GlObject object) { history_.erase(object); }

    /// Returns a clock that advances with each access and barrier.
    uint64_t now() const { return clock_; }

    /// Returns true if the CPU could not make this access until the GPU had finished a command later than `time`.
    bool in_use_after(uint64_t time, const Touch& access) const;

private:
    struct Record {
        Touch access;
        uint64_t time = 0;
    };

    std::map<GlObject, std::vector<Record>> history_;
    /// The time of the last barrier with each bit.
    std::array<uint64_t, 32> last_barrier_{};
    uint64_t clock_ = 0;
};

}  // namespace tp::test

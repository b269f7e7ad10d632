#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

// This folder holds all of the runtime's OpenGL. Its headers name no GL type, constant or function, and only its own
// sources can include the loader.
namespace tp::gl {

/// The driver lacks something, or has failed.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class OutOfMemory : public Error {
public:
    using Error::Error;
};

class ContextLost : public Error {
public:
    ContextLost();
};

/// The number by which GL knows a buffer, texture or other object. No object has the name 0.
using Name = uint32_t;

/// Gives the address of a GL function, as eglGetProcAddress does.
using Function = void (*)();
using Loader = Function (*)(const char* name);

/// What a context says of itself.
struct DriverInfo {
    std::string vendor;
    std::string renderer;
    std::string version;
    /// It is OpenGL ES, and not desktop OpenGL.
    bool es = false;
    /// Shaders run on the CPU.
    bool software = false;
    /// The size of the largest storage block.
    int64_t block_bytes = 0;
    /// An alignment that suits the offsets of both storage blocks and buffer textures.
    int64_t offset_alignment = 0;
    /// The length of the longest buffer texture, or 0 if there are none.
    int64_t buffer_texels = 0;
    /// The most workgroups in one dispatch.
    int64_t workgroups = 0;
    /// The longest side of a texture.
    int texture_size = 0;
    /// Compute shaders have the shuffles of KHR_shader_subgroup.
    bool subgroups = false;
    /// The lanes that readInvocationARB() reaches, if the driver has that function and the number is known.
    int broadcast_lanes = 0;
    /// Whether readInvocationARB() from a constant lane is a single instruction.
    bool quick_broadcasts = false;
    /// What one compute shader may have: storage blocks, invocations in a workgroup, and bytes of shared memory.
    int storage_blocks = 0;
    int invocations = 0;
    int shared_bytes = 0;
    /// Shaders have `precise` and fma(). OpenGL ES has these, and timestamps, only by extension.
    bool has_precise = true;
    bool has_timestamps = true;
};

struct Api;

/// The host's GL context, which was current when this was made.
class Driver {
public:
    /// Throws unless a context of at least OpenGL 4.3 or OpenGL ES 3.1 is current. With `minimal`, it uses no extension
    /// of ES that a driver may lack.
    explicit Driver(Loader loader, bool minimal = false);
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;
    ~Driver();

    const DriverInfo& info() const;

    /// Throws ContextLost after a GPU reset, and Error if no context is current. It makes one or two GL queries.
    void require_context() const;
    /// True if the host made its context so that GPU resets are reported.
    bool reports_resets() const;

    /// Once the context is lost, no object is deleted: its name may by then be one of the host's, in a new context.
    bool is_lost() const;
    void mark_lost() const;

    /// The function table, which is of use only inside this folder.
    const Api& api() const { return *api_; }

private:
    std::unique_ptr<Api> api_;
};

}  // namespace tp::gl

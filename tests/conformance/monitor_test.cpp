// Checks that the GL monitor finds the faults that the other tests rely on it to find.
#include <cmath>

#include "tests/support/hazards.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"

namespace tp::test {
namespace {

constexpr GLbitfield kStorage = GL_SHADER_STORAGE_BARRIER_BIT;
constexpr GLbitfield kFetch = GL_TEXTURE_FETCH_BARRIER_BIT;
constexpr GLbitfield kUpdate = GL_BUFFER_UPDATE_BARRIER_BIT;
constexpr GlObject kBuffer{GL_BUFFER, 1};

/// Returns the kind of hazard between two accesses with these barrier bits between them, or "" if there is none.
std::string hazard(const Touch& first, GLbitfield bits, const Touch& second) {
    HazardLog log;
    log.touch(first);
    log.barrier(bits);
    const std::string text = log.touch(second).value_or("");
    return text.substr(0, text.find(" on "));
}

/// A host whose own shader fills a buffer with ones.
struct Filler : Rig {
    using Rig::Rig;

    void fill(GLuint target, int64_t offset, int64_t bytes, GLuint workgroups = 1) const {
        gl.UseProgram(shader);
        gl.BindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, target, offset, bytes);
        gl.DispatchCompute(workgroups, 1, 1);
    }

    GLuint shader = program(R"(
        layout(local_size_x = 1) in;
        layout(binding = 0, std430) writeonly buffer Target { float values[]; };
        void main() { for (int i = 0; i < min(values.length(), 1024); ++i) values[i] = 1.0; })");
};

}  // namespace

TEST_CASE("declarations are read from GLSL") {
    using enum Declaration::Kind;
    CHECK(parse_declarations(R"(#version 430 core
        // layout(binding = 7) buffer Old { float old[]; };
        layout(location = 0) uniform ivec2 u_range;
        layout(binding = 1, std430) readonly restrict buffer A { vec4 a[]; };
        layout(std430, binding = 2) buffer B { vec4 b[]; };
        layout(binding = 3) uniform C { vec4 c[4]; };
        layout(binding = 4) uniform usamplerBuffer d;
        uniform sampler2DArray e;
        layout(binding = 5, rgba8) writeonly uniform image2D f;)") ==
          std::vector<Declaration>{{Storage, 1},
                                   {Storage, 2, true},
                                   {UniformBlock, 3},
                                   {Sampler, 4, false, GL_TEXTURE_BUFFER},
                                   {Sampler, 0, false, GL_TEXTURE_2D_ARRAY},
                                   {Image, 5, true}});
}

TEST_CASE("a hazard needs shared bytes and a shader's store, and only the later access's bit cures it") {
    const Touch store{kBuffer, kStorage, true, 0, 100};
    const Touch fetch{kBuffer, kFetch, false, 99, 200};
    const Touch upload{kBuffer, kUpdate, true, 0, 100};
    CHECK(hazard(store, 0, fetch) == "read after write");
    CHECK(hazard(store, ~kFetch, fetch) == "read after write");
    CHECK(hazard(store, kFetch, fetch) == "");
    CHECK(hazard(fetch, ~kStorage, store) == "write after read");
    CHECK(hazard(fetch, kStorage, store) == "");
    CHECK(hazard(store, ~kStorage, store) == "write after write");
    CHECK(hazard(store, ~kUpdate, upload) == "write after write");
    CHECK(hazard(upload, 0, fetch) == "");
    CHECK(hazard(fetch, 0, upload) == "");
    CHECK(hazard(store, 0, {kBuffer, kFetch, false, 100, 200}) == "");
    CHECK(hazard(store, 0, {{GL_TEXTURE, 1}, kFetch}) == "");
}

TEST_CASE("taking out any one barrier of a run is caught") {
    for (const tp_kernel_set kernels : {TP_KERNELS_SOFTWARE, TP_KERNELS_HARDWARE}) {
        Filler rig;
        constexpr int64_t kBytes = 3 * 8 * 8 * 4;
        const GLuint input = rig.buffer(kBytes);
        const GLuint output = rig.buffer(kBytes);
        tensorpass::Instance instance = rig.instantiate(image_network({1, 3, 8, 8}));
        configure(instance, 0, kernels);
        instance.bind_buffer("x", input);
        instance.bind_buffer("y", output);
        instance.prepare();
        const auto frame = [&](std::optional<int64_t> dropped) {
            rig.gl.MemoryBarrier(GL_ALL_BARRIER_BITS);
            rig.fill(input, 0, kBytes);
            rig.monitor.counts.barriers = 0;
            rig.monitor.dropped_barrier = dropped;
            instance.enqueue();
            rig.monitor.dropped_barrier.reset();
            rig.read_buffer(output, 0, ElementType::Uint8, {kBytes});
            return rig.monitor.take_problems();
        };
        REQUIRE(frame(std::nullopt) == "");
        const int64_t barriers = rig.monitor.counts.barriers;
        REQUIRE(barriers >= 6);
        for (int64_t dropped = 1; dropped <= barriers; ++dropped) {
            CHECK_MESSAGE(contains(frame(dropped), "lacks the barrier"), "barrier ", dropped, " of ", barriers);
        }
    }
}

TEST_CASE("commands past the minimum limits, and GL errors, are caught") {
    Filler rig(TP_CONTEXT_MINIMAL_DEVICE);
    constexpr int64_t kBlock = 1 << 24;
    const GLuint large = rig.buffer(kBlock + 256);
    const auto problems = [&](int64_t offset, int64_t bytes, GLuint workgroups = 1) {
        rig.gl.MemoryBarrier(kStorage);
        rig.fill(large, offset, bytes, workgroups);
        return rig.monitor.take_problems();
    };
    CHECK(problems(256, kBlock) == "");
    CHECK(contains(problems(0, kBlock + 4), "a bound range"));
    CHECK(contains(problems(512, kBlock), "a range ends"));
    CHECK(problems(128, 4) != "");
    CHECK(problems(0, 4, 65536) != "");
    rig.gl.Enable(GL_RGBA8);
    CHECK(contains(rig.monitor.take_problems(), "0x500"));
}

TEST_CASE("fresh buffers hold NaN, and a read waits unless a fence has passed") {
    Filler rig;
    const GLuint name = rig.buffer(16);
    rig.gl.BufferData(GL_ARRAY_BUFFER, 16, nullptr, GL_DYNAMIC_COPY);
    CHECK(std::isnan(rig.read_buffer(name, 0, ElementType::Float32, {4}).real(3)));
    rig.gl.MemoryBarrier(kStorage);
    rig.fill(name, 0, 16);
    rig.gl.MemoryBarrier(kUpdate);
    CHECK(rig.monitor.counts.waits == 0);
    CHECK(rig.read_buffer(name, 0, ElementType::Float32, {4}).real(3) == 1);
    CHECK(rig.monitor.counts.waits == 1);
    GLsync fence = rig.gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    while (rig.gl.ClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 0) == GL_TIMEOUT_EXPIRED) continue;
    rig.gl.DeleteSync(fence);
    rig.read_buffer(name, 0, ElementType::Float32, {4});
    CHECK(rig.monitor.counts.waits == 1);
}

}  // namespace tp::test

// Gives the checker of shared memory a small faulty shader for each kind of mistake.
#include <fmt/format.h>

#include "shaders/shaders.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shared_hazards.hpp"

namespace tp::test {
namespace {

constexpr const char* kArrays = "SHARED(float, cells, 64);\nSHARED(ivec4, wide, 2 * 32);";
constexpr const char* kFill = "SHARED_STORE(cells, own, float(own));\nSYNC();\n";

/// Dispatches three workgroups of 64 invocations. The body may use `own`, which is its index, and assign to `result`.
struct Subject : Rig {
    const SharedMemoryChecker& checker = monitor.check_shared_memory();
    GLuint results = buffer(64 * sizeof(float));

    std::string problems_of(const std::string& body, const std::string& arrays = kArrays) {
        constexpr const char* kShader = R"({}
            layout(local_size_x = 64) in;
            layout(std430, binding = 0) buffer Results {{ float results[]; }};
            {}
            void main() {{
                int own = int(gl_LocalInvocationIndex);
                float result = 0.0;
                {}
                if (gl_WorkGroupID.x == 0u) results[own] = result;
            }})";
        gl.UseProgram(program(fmt::format(kShader, shaders::source("shared.glsl"), arrays, body)));
        gl.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, results);
        gl.DispatchCompute(3, 1, 1);
        gl.MemoryBarrier(GL_ALL_BARRIER_BITS);
        return monitor.take_problems();
    }

    void check_finds(const std::string& finding, const std::string& body, const std::string& arrays = kArrays) {
        const std::string problems = problems_of(body, arrays);
        CHECK_MESSAGE(contains(problems, finding), body, "\ngives: ", problems);
    }
};

TEST_CASE("shared memory: a sound shader passes, and computes what it did before") {
    Subject subject;
    CHECK(subject.problems_of(R"(
        SHARED_STORE(wide, own, ivec4(own));
        for (int step = 32; step > 0; step >>= 1) {
            SYNC();
            if (own < step) SHARED_STORE(wide, own, SHARED_LOAD(wide, own) + SHARED_LOAD(wide, uint(own + step)));
        }
        SYNC();
        result = float(SHARED_LOAD(wide, 0).y);)") == "");
    CHECK(subject.read_buffer(subject.results, 0, ElementType::Float32, {64}).reals() == std::vector(64, 63.0 * 32));
    CHECK(subject.checker.accesses() == 2 * (64 + 3 * 63 + 64));
}

TEST_CASE("shared memory: races are found, between neighbouring lanes and between distant ones") {
    Subject subject;
    for (const int distance : {1, 32}) {
        const std::string load = fmt::format("result += SHARED_LOAD(cells, own ^ {});\n", distance);
        const char* store = "SHARED_STORE(cells, own, result);\n";
        subject.check_finds("` stores, with no barrier", fmt::format("SHARED_STORE(cells, own & ~{}, 1.0);", distance));
        subject.check_finds("with no barrier", store + load);
        subject.check_finds("with no barrier", fmt::format("{}{}{}", kFill, load, store));
        CHECK(subject.problems_of(fmt::format("{}{}SYNC();\n{}", kFill, load, store)) == "");
    }
    subject.check_finds(
        "invocation 63 at `if (own == 63) SHARED_STORE(cells, 0, 1.0);` stores an element that invocation 0 at "
        "`result = SHARED_LOAD(cells, 0);` loads",
        std::string(kFill) + "result = SHARED_LOAD(cells, 0);\nif (own == 63) SHARED_STORE(cells, 0, 1.0);");
    subject.check_finds("of the last workgroup", "SHARED_STORE(cells, gl_WorkGroupID.x == 2u ? 0 : own, 1.0);");
}

TEST_CASE("shared memory: a load of what was never stored, and an index out of range, are found") {
    Subject subject;
    subject.check_finds("never stored", std::string(kFill) + "result = float(SHARED_LOAD(wide, own).x);");
    subject.check_finds("never stored", "SHARED_STORE(cells, own, SHARED_LOAD(cells, own) + 1.0);");
    subject.check_finds("out of range", "SHARED_STORE(cells, own + 1, 1.0);");
    subject.check_finds("out of range", std::string(kFill) + "result = SHARED_LOAD(cells, own - 1);");
}

TEST_CASE("shared memory: a barrier that only some invocations reach is found") {
    Subject subject;
    subject.check_finds("different numbers of barriers", "if (own == 5) return;\nSYNC();");
    subject.check_finds("different numbers of barriers", "for (int i = own; i < 96; i += 64) { SYNC(); }");
    subject.check_finds("another barrier", "if (own < 3) {\nSYNC();\n} else {\nSYNC(); // The rest.\n}");
}

TEST_CASE("shared memory: more than 32 KiB is found, counting only the arrays that are compiled") {
    Subject subject;
    const std::string full = "SHARED(float, cells, 64);\nSHARED(dvec2, rest, 2032);\n";
    const std::string more = "SHARED(int, more, 1);\n";
    CHECK(subject.problems_of(kFill, full + "#if 0\n" + more + "#endif") == "");
    // The shader does not use the large array, so that even a driver with only 32 KiB accepts it.
    subject.check_finds("32772 bytes", kFill, full + more);
}

TEST_CASE("shared memory: any use that bypasses the macros is found") {
    Subject subject;
    subject.check_finds("`shared float own_array[4];` bypasses", "", "\nshared float own_array[4];");
    subject.check_finds("barrier();` bypasses", "barrier();");
    CHECK(subject.problems_of("// A comment may speak of shared memory, and of barrier().") == "");
}

TEST_CASE("shared memory: a log that overflows is checked as far as it goes") {
    Subject subject;
    const std::string loop = "for (int i = 0; i < 20000; ++i) result += SHARED_LOAD(cells, (own + i) & 63);\n";
    CHECK(subject.problems_of(kFill + loop + "SYNC();") == "");
    subject.check_finds("with no barrier", std::string(kFill) + "SHARED_STORE(cells, own, 1.0);\n" + loop);
}

TEST_CASE("shared memory: the checker leaves the host's bindings and the monitor's counts alone") {
    Subject subject;
    const GLuint own = subject.buffer(1024);
    subject.gl.BindBufferRange(GL_SHADER_STORAGE_BUFFER, 8, own, 256, 512);
    subject.monitor.counts = {};
    CHECK(subject.problems_of(kFill) == "");
    const GlMonitor::Counts counts = subject.monitor.counts;
    CHECK(counts.dispatches == 1);
    CHECK(counts.barriers == 1);
    CHECK(counts.waits + counts.readbacks + counts.state_queries == 0);
    GLint value = 0;
    subject.gl.GetIntegerv(GL_SHADER_STORAGE_BUFFER_BINDING, &value);
    CHECK(value == subject.results);
    for (const auto& [name, expected] : {std::pair<GLenum, GLint>(GL_SHADER_STORAGE_BUFFER_BINDING, own),
                                         {GL_SHADER_STORAGE_BUFFER_START, 256},
                                         {GL_SHADER_STORAGE_BUFFER_SIZE, 512}}) {
        subject.gl.GetIntegeri_v(name, 8, &value);
        CHECK(value == expected);
    }
}

}  // namespace
}  // namespace tp::test

#include "tests/support/inexact_rig.hpp"

#include <algorithm>
#include <regex>
#include <sstream>

#include "tests/support/gl_hooks.hpp"

namespace tp::test {
namespace {

using namespace hooks;

// The error bounds are those of "Range and Precision" in the GLSL specification, minus the driver's own rounding. It
// gives none for sin and cos, so they get Vulkan's. Doubles are off by the same number of their own ULP.
constexpr const char* kInexactBuiltIns = R"(
uniform int inexact_direction;

float inexact(float x, float ulps) {
    int bits = floatBitsToInt(x);
    int size = bits & 0x7fffffff;
    int moved = clamp(size + inexact_direction * int(ulps), 0x800000, 0x7f7fffff);
    return size < 0x800000 || size >= 0x7f800000 ? x : intBitsToFloat(bits - size + moved);
}

double inexact(double x, float ulps) {
    precise double moved = x * (1.0lf + double(inexact_direction) * double(ulps) * 1.1102230246251565e-16lf);
    return isinf(moved) ? x : moved;
}

// A GPU multiplies by the reciprocal, which it flushes to zero if that is subnormal.
float inexact_quotient(float a, float b) {
    float flushed = uintBitsToFloat(floatBitsToUint(b) & 0x80000000u);
    return inexact_direction != 0 && abs(b) > 8.507059e37 ? a * flushed : inexact(a / b, 2.0);
}
double inexact_quotient(double a, double b) { return inexact(a / b, 2.0); }

float inexact_exponential(float y, float x) { return inexact(y, 2.0 + min(abs(x), 128.0)); }
float inexact_logarithm(float y, float x) {
    return x >= 0.5 && x <= 2.0 ? y + float(inexact_direction) * 4e-7 : inexact(y, 2.0);
}

#define TP_QUOTIENT inexact_quotient
#define inversesqrt(x) inexact(inversesqrt(x), 1.0)
#define sqrt(x) inexact(sqrt(x), 4.0)
#define exp(x) inexact_exponential(exp(x), x)
#define exp2(x) inexact_exponential(exp2(x), x)
#define log(x) inexact_logarithm(log(x), x)
#define log2(x) inexact_logarithm(log2(x), x)
#define pow(x, y) exp2((y) * log2(x))
#define mod(x, y) ((x) - (y) * floor(inexact_quotient(x, y)))
#define sin(x) (sin(x) + float(inexact_direction) * 4.8e-4)
#define cos(x) (cos(x) + float(inexact_direction) * 4.8e-4)
)";

constexpr std::string_view kQuotient = "#define TP_QUOTIENT(a, b) ((a) / (b))";

std::string with_quotient(std::string glsl, const char* replacement) {
    const size_t at = glsl.find(kQuotient);
    return at == std::string::npos ? glsl : glsl.replace(at, kQuotient.size(), replacement);
}

/// Replaces each division with `%`, except between float literals. `%` has the same precedence but takes only integers,
/// so the compiler then rejects any division of floats.
std::string with_remainders(const std::string& glsl) {
    static const std::regex literals(R"((\d\.\d+(lf)?) / \d+\.\d+(lf)?)");
    std::istringstream lines(glsl);
    std::string result;
    for (std::string line; std::getline(lines, line); result += line + '\n') {
        line.resize(std::min(line.find("//"), line.size()));
        if (line.find('/') == std::string::npos) continue;
        line = std::regex_replace(line, literals, "$1");
        std::ranges::replace(line, '/', '%');
    }
    return result;
}

}  // namespace

bool divides_floats_only_by_macro(const std::string& glsl) {
    const std::string probe = with_remainders(with_quotient(glsl, "#define TP_QUOTIENT(a, b) ((a) * (b))"));
    const char* text = probe.c_str();
    const GLuint shader = driver.CreateShader(GL_COMPUTE_SHADER);
    // The compiler's complaint would reach the monitor as an error.
    driver.Disable(GL_DEBUG_OUTPUT);
    driver.ShaderSource(shader, 1, &text, nullptr);
    driver.CompileShader(shader);
    GLint compiled = GL_FALSE;
    driver.GetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    driver.Enable(GL_DEBUG_OUTPUT);
    driver.DeleteShader(shader);
    return compiled == GL_TRUE;
}

InexactRig::InexactRig() {
    monitor.check_shared_memory();
    TP_INSTEAD_ANY(ShaderSource) = [](GLuint shader, GLsizei count, auto* texts, const GLint* sizes) {
        std::string glsl = joined_source(count, texts, sizes);
        CHECK_MESSAGE(divides_floats_only_by_macro(glsl), glsl);
        glsl = with_quotient(glsl, kInexactBuiltIns);
        const char* text = glsl.c_str();
        driver.ShaderSource(shader, 1, &text, nullptr);
    };
    const auto set_direction = [this] {
        GLint current = 0;
        driver.GetIntegerv(GL_CURRENT_PROGRAM, &current);
        const GLint location = driver.GetUniformLocation(current, "inexact_direction");
        if (location >= 0) {
            driver.Uniform1i(location, direction);
            ++inexact_dispatches;
        }
    };
    TP_INSTEAD(DispatchCompute) = [=](GLuint x, GLuint y, GLuint z) {
        set_direction();
        driver.DispatchCompute(x, y, z);
    };
    TP_INSTEAD(DispatchComputeIndirect) = [=](GLintptr offset) {
        set_direction();
        driver.DispatchComputeIndirect(offset);
    };
}

InexactRig::~InexactRig() {
    TP_INSTEAD_ANY(ShaderSource) = nullptr;
    TP_INSTEAD(DispatchCompute) = nullptr;
    TP_INSTEAD(DispatchComputeIndirect) = nullptr;
}

}  // namespace tp::test

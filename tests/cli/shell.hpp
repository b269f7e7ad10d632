#pragma once

#include <sys/wait.h>

#include "editor/importer/arrays/array_files.hpp"
#include "tests/importer/onnx_text.hpp"
#include "tests/support/programs.hpp"

namespace tp::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitised = true;
#elif defined(__has_feature)
// NOLINTNEXTLINE(misc-redundant-expression)
constexpr bool kSanitised = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool kSanitised = false;
#endif

using Names = std::vector<std::string>;
using Values = std::vector<double>;

inline bool holds(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

/// Runs the real program in a scratch folder, where sub.onnx computes a - b for two inputs of shape [batch, 2].
struct Shell : Scratch {
    Shell() {
        write("sub.onnx",
              onnx_model(value("input", "a=b:0", "batch 2") + value("input", "a", "batch 2") +
                         node("Sub", {"a=b:0", "a"}, "y") + node("Shape", {"y"}, "s") + output("y") + output("s")));
        save("five.npy", {1, 2}, {5, 7});
        save("one.npy", {1, 2}, {1, 2});
    }

    void save(const char* name, const Shape& shape, const Values& values,
              ElementType type = ElementType::Float32) const {
        importer::write_npy(Array::from_doubles(type, shape, values), path() / name);
    }

    Array load(const char* name) const { return importer::read_array(path() / name); }

    /// Writes a model that copies its input to its output.
    void identity(const char* name, const char* dimensions, ElementType type = ElementType::Float32) const {
        write(name, onnx_model(value("input", "x", dimensions, type) + node("Identity", {"x"}, "y") + output("y")));
    }

    int execute(const std::string& arguments) {
        const Scratch logs;
        const std::string command = fmt::format(
            "cd '{0}' && {1} '{2}' >'{4}/out' 2>'{4}/err' {3}", to_utf8(path()), environment,
            program_under_test("TENSORPASS_TEST_PROGRAM", TENSORPASS_PROGRAM), arguments, to_utf8(logs.path()));
        const int status = std::system(command.c_str());
        out = logs.read("out");
        err = logs.read("err");
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    const std::string& succeeds(const std::string& arguments) {
        const int status = execute(arguments);
        INFO(arguments, "\n", err);
        REQUIRE(status == 0);
        return out;
    }

    /// Checks that the command fails with one line that contains `text`, and creates no file.
    void refuses(const std::string& arguments, const std::string& text, int expected_status = 1) {
        const Names before = list();
        const int status = execute(arguments);
        INFO(arguments, "\n", err);
        CHECK(status == expected_status);
        CHECK(holds(err, text));
        CHECK(std::ranges::count(err, '\n') == 1);
        CHECK(list() == before);
    }

    /// Shell text to put before the program's name, such as variable assignments.
    std::string environment;
    std::string out;
    std::string err;
};

}  // namespace tp::test

#include "tests/headers/no_exceptions.hpp"

#include <tensorpass.hpp>

namespace tp::test {

Outcome run_without_exceptions(tp_gl_function (*gl_loader)(const char*), const std::string& path,
                               const std::string& input, const std::vector<float>& values, const std::string& output) {
    const tensorpass::Context context(gl_loader);
    tensorpass::Instance instance(tensorpass::Model(context, path));
    instance.write(input, values);
    instance.enqueue();
    std::vector<float> y = instance.read<float>(output);
    const std::optional<tensorpass::Error> error = tensorpass::take_error();
    return error ? Outcome{y, error->status(), error->what()} : Outcome{y};
}

}  // namespace tp::test

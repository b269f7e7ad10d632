// The C++ wrapper, as engines use it.
#include "runtime/asset/asset.hpp"
#include "tests/headers/no_exceptions.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/scratch.hpp"

#if __has_include(<SDL2/SDL_video.h>)
#include <SDL2/SDL_video.h>
static_assert(std::is_constructible_v<tensorpass::Context, decltype(&SDL_GL_GetProcAddress)>);
#endif

namespace tp::test {
namespace {

using Floats = std::vector<float>;

struct Negation {
    Negation() {
        ModelBuilder m;
        const Model model = m.finish({m.op("Neg", {m.input("x", {2})})});
        output = model.tensors[model.main().outputs[0]].name;
        asset::save(model, path);
    }

    HeadlessContext headless;
    Scratch folder;
    std::string path = to_utf8(folder / "negation.tpass");
    std::string output;
};

void* load_as_sdl_2_does(const char* name) {
    return reinterpret_cast<void*>(HeadlessContext::loader(name));
}

}  // namespace

TEST_CASE_FIXTURE(Negation, "the wrapper takes a loader that returns void*, and names in strings") {
    const tp_context_desc desc = TP_INIT(tp_context_desc);
    for (const auto& context :
         {tensorpass::Context(load_as_sdl_2_does), tensorpass::Context(desc, load_as_sdl_2_does)}) {
        tensorpass::Instance instance(tensorpass::Model(context, path));
        instance.write(std::string("x"), Floats{1, -2});
        instance.enqueue();
        CHECK(instance.read<float>(output) == Floats{-1, 2});
    }
    check_fails(TP_ERROR_INVALID_ARGUMENT, "gl_loader", [] { const tensorpass::Context context(nullptr); });
    check_fails(TP_ERROR_INVALID_ARGUMENT, "gl_loader", [&] { const tensorpass::Context context(desc, nullptr); });
}

TEST_CASE_FIXTURE(Negation, "without exceptions, the first failure waits to be taken") {
    const auto outcome = [&](const std::string& file, const std::string& input) {
        return run_without_exceptions(HeadlessContext::loader, file, input, {1, -2}, output);
    };
    CHECK(run_without_exceptions(nullptr, path, "x", {1, -2}, output).status == TP_ERROR_INVALID_ARGUMENT);
    CHECK(outcome(path + ".missing", "x").status == TP_ERROR_FILE);
    const Outcome misnamed = outcome(path, "z");
    CHECK(misnamed.status == TP_ERROR_UNKNOWN_NAME);
    CHECK(contains(misnamed.message, "'z'"));
    CHECK(misnamed.y.empty());
    const Outcome good = outcome(path, "x");
    CHECK(good.status == TP_OK);
    CHECK(good.y == Floats{-1, 2});
}

}  // namespace tp::test

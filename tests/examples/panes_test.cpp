// The examples that show a scene in one pane, and the model's output for it in the other.
#include "runtime/asset/asset.hpp"
#include "tests/examples/host.hpp"
#include "tests/support/networks.hpp"

using namespace tp;
using namespace tp::test;

namespace {

bool is_missing(const char* example) {
    return !std::filesystem::exists(std::filesystem::path(TENSORPASS_PROGRAM_DIR) / example);
}

/// The scene moves, so the panes would not match if the result lagged or if the plugin had left the GL state changed.
void check_panes(const Host& host, const char* example) {
    asset::save(x_to_y({1, 3, -1, -1},
                       [](ModelBuilder& m, TensorIndex x) {
                           return m.op("Resize", {m.op("Sub", {m.scalar(1), x}), m.omitted(), m.reals({1, 1, 2, 2})});
                       }),
                host.path() / "negative.tpass");
    REQUIRE_MESSAGE(host.run(kInWindow, example, "negative.tpass shot.png") == 0, host.read("err"));
    const Picture shot = host.picture("shot.png");
    const size_t pane = 3 * shot.size.width / 2;
    int wrong = 0;
    std::array<bool, 256> seen{};
    for (size_t at = 0; at < shot.pixels.size(); ++at) {
        if (at / pane % 2 == 1) continue;
        wrong += shot.pixels[at] + shot.pixels[at + pane] != 255 ? 1 : 0;
        seen[shot.pixels[at]] = true;
    }
    CHECK(wrong == 0);
    CHECK(std::ranges::count(seen, true) > 100);

    CHECK(host.run(kInWindow, example, "absent.tpass") == 1);
    CHECK(has(host.read("err"), "absent.tpass"));
}

}  // namespace

TEST_CASE_FIXTURE(Host, "inside OpenSceneGraph, one pane is the model's result for the other" *
                            doctest::skip(is_missing("tensorpass-osg"))) {
    check_panes(*this, "tensorpass-osg");
}

TEST_CASE_FIXTURE(Host, "in a window of SDL, one pane is the model's result for the other" *
                            doctest::skip(is_missing("tensorpass-sdl"))) {
    check_panes(*this, "tensorpass-sdl");
}

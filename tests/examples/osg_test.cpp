#include "runtime/asset/asset.hpp"
#include "tests/examples/host.hpp"
#include "tests/support/networks.hpp"

using namespace tp;
using namespace tp::test;

namespace {

bool osg_is_missing() {
    return !std::filesystem::exists(TENSORPASS_PROGRAM_DIR "/tensorpass-osg");
}

}  // namespace

// The scene moves, so the panes would not match if the result lagged or if the plugin had left the GL state changed.
TEST_CASE_FIXTURE(Host, "inside OpenSceneGraph, one pane is the model's result for the other" *
                            doctest::skip(osg_is_missing())) {
    asset::save(x_to_y({1, 3, -1, -1},
                       [](ModelBuilder& m, TensorIndex x) {
                           return m.op("Resize", {m.op("Sub", {m.scalar(1), x}), m.omitted(), m.reals({1, 1, 2, 2})});
                       }),
                path() / "negative.tpass");
    REQUIRE_MESSAGE(run(kInWindow, "tensorpass-osg", "negative.tpass shot.png") == 0, read("err"));
    const Picture shot = picture("shot.png");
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

    CHECK(run(kInWindow, "tensorpass-osg", "absent.tpass") == 1);
    CHECK(has(read("err"), "absent.tpass"));
}

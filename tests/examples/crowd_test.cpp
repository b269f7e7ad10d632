#include <cstdio>

#include "tests/examples/host.hpp"

using namespace tp::test;

namespace {

constexpr const char* kCrowd = "tensorpass-crowd";

/// The fraction of pixels that agents cover, in the middle half of the field and above the panel.
struct Coverage {
    double of_ground = 0;
    double of_obstacles = 0;
};

/// Measures the coverage by comparing with `empty`, which shows the field before any agent has entered it.
Coverage measure(const Picture& crowded, const Picture& empty) {
    const auto [width, height] = crowded.size;
    double covered[2] = {};
    double all[2] = {};
    for (int y = 0; y < height - 100; ++y) {
        for (int x = width / 4; x < 3 * width / 4; ++x) {
            const int blue = 3 * (y * width + x) + 2;
            const bool on_obstacle = empty.pixels[blue] > 70;
            all[on_obstacle] += 1;
            covered[on_obstacle] += crowded.pixels[blue - 1] != empty.pixels[blue - 1];
        }
    }
    REQUIRE(all[1] > 0.1 * all[0]);
    return {covered[0] / all[0], covered[1] / all[1]};
}

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE_FIXTURE(Host, "the crowd fills the field, keeps off the obstacles, and is renewed") {
        REQUIRE_MESSAGE(run("", kCrowd, "--size 640x360 --frames 1 --screenshot empty.png") == 0, read("err"));
        REQUIRE_MESSAGE(run(kInWindow, kCrowd, "--size 640x360 --frames 480 --screenshot full.png") == 0, read("out"));
        const std::string out = read("out");
        CHECK(has(out, "in a window"));
        int alive = 0;
        int died = 0;
        REQUIRE(std::sscanf(out.c_str() + out.find('\n'), "%d agents alive, %d died", &alive, &died) == 2);
        CHECK(alive == doctest::Approx(5000).epsilon(0.05));
        CHECK(died > 2000);

        const Coverage coverage = measure(picture("full.png"), picture("empty.png"));
        MESSAGE(fmt::format("agents cover {:.4f} of the ground and {:.4f} of the obstacles", coverage.of_ground,
                            coverage.of_obstacles));
        CHECK(coverage.of_ground > 0.05);
        CHECK(coverage.of_obstacles < coverage.of_ground / 20);
    }
}

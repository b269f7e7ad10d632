// Makes each thing that can fail inside a call fail, one at a time.
#include <fmt/ranges.h>

#include "tests/faults/games.hpp"
#include "tests/support/allocations.hpp"

namespace tp::test {
namespace {

using Commands = std::map<std::string, int>;

void check_nothing_left(const FaultyDriver& driver) {
    CHECK(fmt::format("{}", driver.objects()) == "{}");
    CHECK(driver.gl.GetError() == GL_NO_ERROR);
}

/// Plays the game once for each call that the driver could refuse, and counts the refusals by GL command.
void refuse_each_call(const Game& game, tp_prepare_mode mode, Commands& commands) {
    FaultyDriver driver;
    for (int64_t call = 0;; ++call) {
        int errors = 0;
        driver.fail_after(call);
        INFO(std::string(game.name), " in mode ", mode, ", call ", call);
        game.play(driver, mode, [&](const std::function<void()>& step) {
            try {
                step();
            } catch (const tensorpass::Error& error) {
                INFO(std::string(error.what()));
                REQUIRE(driver.failed() != nullptr);
                const bool compiling = contains("glCompileShader glLinkProgram", driver.failed());
                CHECK(error.status() == (compiling ? TP_ERROR_DEVICE : TP_ERROR_OUT_OF_MEMORY));
                CHECK(contains(error.what(), compiling ? "could not compile" : "no room"));
                CHECK(++errors == 1);
                step();
            }
        });
        check_nothing_left(driver);
        if (driver.failed() == nullptr) return;
        ++commands[driver.failed()];
    }
}

int total(const Commands& commands) {
    int sum = 0;
    for (const auto& [command, count] : commands) sum += count;
    return sum;
}

}  // namespace

TEST_CASE("a refused GL allocation or compile gives one error, leaks nothing, and can be tried again") {
    Commands commands;
    refuse_each_call(games()[0], TP_PREPARE_BLOCKING, commands);
    CHECK(total(commands) > 50);
}

TEST_CASE("so it is for every such call of every game, in every mode" * doctest::test_suite("slow")) {
    Commands commands;
    for (const Game& game : games()) {
        for (const auto mode : {TP_PREPARE_BLOCKING, TP_PREPARE_INCREMENTAL, TP_PREPARE_SHARED_CONTEXT})
            refuse_each_call(game, mode, commands);
    }
    MESSAGE(fmt::format("{} failures: {}", total(commands), commands));
    // These are all the commands that the driver can refuse, except glTexStorage3D, which shares glTexStorage2D's code.
    CHECK(commands.size() == 13);
}

TEST_CASE("host memory running out gives an error, leaks nothing, and the call can be tried again" *
          doctest::test_suite("slow")) {
    FaultyDriver driver;
    int failures = 0;
    for (const Game& game : games()) {
        // Play once first, so that tables which are made on first use do not count as leaks.
        game.play(driver, TP_PREPARE_BLOCKING, [](const std::function<void()>& step) { step(); });
        for (const auto mode : {TP_PREPARE_BLOCKING, TP_PREPARE_INCREMENTAL}) {
            INFO(std::string(game.name), " in mode ", mode);
            // Each attempt lets more allocations succeed. Planning makes thousands, so only a sample of the later ones
            // is made to fail.
            const Attempt attempt = [&](const std::function<void()>& step) {
                for (int64_t successes = 0;; successes += 1 + successes / 100) {
                    fail_allocation_after(successes);
                    try {
                        step();
                        return fail_allocation_after(-1);
                    } catch (const tensorpass::Error& error) {
                        REQUIRE_MESSAGE(error.status() == TP_ERROR_OUT_OF_MEMORY, std::string(error.what()));
                        ++failures;
                    }
                }
            };
            CHECK(plugin_allocations([&] { game.play(driver, mode, attempt); }).live == 0);
            check_nothing_left(driver);
        }
    }
    MESSAGE(failures, " failures");
    CHECK(failures > 1000);
}

TEST_CASE("a reset at any point is reported, and the game plays in a new context" * doctest::test_suite("slow")) {
    int resets = 0;
    for (const Game& game : games()) {
        for (int64_t call = 0;; ++call) {
            FaultyDriver driver(FaultyDriver::Fault::Reset);
            driver.fail_after(call);
            INFO(std::string(game.name), ", call ", call);
            int64_t deletions = 0;
            try {
                game.play(driver, TP_PREPARE_BLOCKING, [&](const std::function<void()>& step) {
                    try {
                        step();
                    } catch (const tensorpass::Error&) {
                        deletions = driver.deletions();
                        throw;
                    }
                });
                REQUIRE(driver.failed() == nullptr);
                break;
            } catch (const tensorpass::Error& error) {
                CHECK_MESSAGE(error.status() == TP_ERROR_CONTEXT_LOST, std::string(error.what()));
                CHECK(driver.deletions() == deletions);
                ++resets;
            }
        }
    }
    MESSAGE(resets, " resets");
    CHECK(resets > 100);
}

}  // namespace tp::test

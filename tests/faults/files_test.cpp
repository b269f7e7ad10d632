// Tests writes that cannot finish, and processes that share files.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "runtime/asset/asset.hpp"
#include "tests/support/host.hpp"
#include "tests/support/scratch.hpp"

namespace tp::test {
namespace {

using Names = std::vector<std::string>;

struct Folder : Scratch {
    /// Runs a script in which `tensorpass` is the program and $POLICY a model of 7 kB. Gives its exit status.
    int shell(const std::string& script) const {
        write("script", "tensorpass() { '" TENSORPASS_PROGRAM "' \"$@\"; }\nPOLICY='" TENSORPASS_SOURCE_DIR
                        "/assets/crowd_policy.onnx'\n" +
                            script);
        return WEXITSTATUS(std::system(fmt::format("cd '{}' && bash script >out 2>err", path().string()).c_str()));
    }
};

}  // namespace

// A limit on the size of files makes a write fail as it would on a full disk. It also kills the process, unless the
// signal is ignored.
TEST_CASE_FIXTURE(Folder, "a full disk during a save leaves the old file, and nothing else") {
    write("assets/policy.tpass", "old");
    CHECK(shell("ulimit -f 2; tensorpass import \"$POLICY\" -o assets/policy.tpass") == 1);
    CHECK(contains(read("err"), "cannot write 'assets/policy.tpass'"));
    CHECK(read("assets/policy.tpass") == "old");
    CHECK(list("assets") == Names{"policy.tpass"});
}

TEST_CASE_FIXTURE(Folder, "so does a kill") {
    const std::filesystem::path file = write("policy.tpass", "old");
    const pid_t child = fork();
    if (child == 0) {
        const rlimit small{1000, 1000};
        setrlimit(RLIMIT_FSIZE, &small);
        std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
        asset::save(perceptron(4), file);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    CHECK(read("policy.tpass") == "old");

    // On a file system without O_TMPFILE, the temporary file would be left behind.
    const int unnamed = open(path().c_str(), O_TMPFILE | O_WRONLY, 0600);
    WARN(unnamed >= 0);
    if (close(unnamed) == 0) CHECK(list() == Names{"policy.tpass"});
}

TEST_CASE_FIXTURE(Folder, "processes that fill one cache at once are all right, and leave only whole entries") {
    REQUIRE(shell("tensorpass import \"$POLICY\" --shape observation=8x10 -o policy.tpass") == 0);
    const std::string bench = "tensorpass bench policy.tpass --runs 1 --cache cache";
    REQUIRE_MESSAGE(shell(fmt::format("for i in 1 2 3 4; do {} & jobs+=($!); done\n"
                                      "for job in ${{jobs[@]}}; do wait $job || exit 1; done",
                                      bench)) == 0,
                    read("err"));
    CHECK(read("err") == "");
    if (!has_binary_formats()) return;
    for (const std::string& name : list("cache")) CHECK(name.ends_with(".program"));

    const std::string cache = to_utf8(path() / "cache");
    // Use a context with no monitor, since the monitor would not recognise programs that another process compiled.
    const HeadlessContext headless;
    const tensorpass::Context context(
        {.size = sizeof(tp_context_desc), .gl_loader = HeadlessContext::loader, .cache_directory = cache.c_str()});
    const Model model = asset::load(path() / "policy.tpass");
    tensorpass::Instance instance(tensorpass::Model(context, (path() / "policy.tpass").c_str()));
    const std::vector<Array> inputs{random_array({8, 10})};
    check_close(run(instance, model, inputs), evaluate(model, inputs));
    CHECK(context.info().programs_loaded > 0);
    CHECK(context.info().programs_compiled == 0);
}

TEST_CASE_FIXTURE(Folder, "a cache that cannot be written gives one warning, and the model runs") {
    if (!has_binary_formats()) return;
    const std::string cache = to_utf8(write("file", "") / "cache");
    Names warnings;
    {
        const Host host({.size = sizeof(tp_context_desc),
                         .log =
                             [](void* user, tp_log_level level, const char* message) {
                                 if (level == TP_LOG_WARNING) static_cast<Names*>(user)->emplace_back(message);
                             },
                         .user = &warnings,
                         .cache_directory = cache.c_str()});
        const Model model = perceptron(4);
        tensorpass::Instance instance = host.instantiate(model);
        const std::vector<Array> inputs{random_array({4, 16})};
        check_close(run(instance, model, inputs), evaluate(model, inputs));
    }
    REQUIRE(warnings.size() == 1);
    CHECK(contains(warnings[0], "not being cached"));
    CHECK(contains(warnings[0], cache));
}

}  // namespace tp::test

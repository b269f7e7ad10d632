// Tests the flags and exit statuses, which scripts depend on.
#include "tests/cli/help_flags.hpp"
#include "tests/cli/shell.hpp"

using namespace tp;
using namespace tp::test;

TEST_CASE_FIXTURE(Shell, "each command keeps its flags") {
    const auto flags = [&](const std::string& command) { return flags_in(succeeds(command + " --help")); };
    CHECK(flags("") == "--help --version -h");
    CHECK(flags("import") ==
          "--append --constant --custom-op --full-precision --head --help --image --keep --keep-float --labels "
          "--output --outputs --precision --reserve --samples --settings --shape --state --tail --tokenizer --view -h "
          "-o");
    CHECK(flags("generate") ==
          "--cache --chat --choice --chunk --context --device --disable --encoder --gles --help --ids --ignore-end "
          "--json "
          "--kernels "
          "--memory-limit --minimal-device --plain --prompt --repetition-penalty --seed --shape --sound --source "
          "--stop --stop-ids --system --temperature --tokenizer --tokens --top-k --top-p --tuning --variant -h");
    CHECK(flags("tokenize") == "--help --json --plain --text -h");
    CHECK(flags("info") == "--help --json --shape -h");
    CHECK(flags("plan") ==
          "--cache --device --disable --gles --glsl --help --image --input --json --kernels --memory-limit "
          "--minimal-device "
          "--primitives --sample-rate --shape --tuning --variant -h");
    CHECK(flags("run") ==
          "--cache --device --disable --gles --help --image --input --kernels --labels --memory-limit --minimal-device "
          "--output-dir "
          "--overlay --sample-rate --shape --tuning --variant --view -h -o");
    CHECK(flags("verify") ==
          "--cache --device --disable --gles --help --kernels --memory-limit --minimal-device --tuning --variant -h");
    CHECK(flags("bench") ==
          "--cache --device --disable --gles --help --image --input --json --kernels --memory-limit --minimal-device "
          "--passes "
          "--runs "
          "--sample-rate --shape --tuning --variant -h");
    CHECK(flags("tune") == "--device --gles --help --output --shape -h -o");
    CHECK(flags("selftest") ==
          "--device --disable --gles --help --json --kernels --minimal-device --only --variant -h");
}

TEST_CASE_FIXTURE(Shell, "selftest needs no files, and exits with 1 if the driver fails it") {
    CHECK(holds(succeeds("selftest --only rounding --kernels hardware"), "profile                 unknown\n"));
    CHECK(holds(out, "checks passed"));
    CHECK(holds(succeeds("selftest --only rounding --json"), "\"failures\": []"));
    refuses("selftest --only nothing", "no case of the self-test has 'nothing'");
    refuses("selftest --variant best", "no variant 'best'");
    // Mesa then takes only older GLSL, and so rejects every shader.
    environment = "MESA_SHADER_CACHE_DISABLE=true MESA_GL_VERSION_OVERRIDE=4.3 MESA_GLSL_VERSION_OVERRIDE=330";
    refuses("selftest --only rounding", "checks failed");
    CHECK(holds(out, "could not compile"));
}

TEST_CASE_FIXTURE(Shell, "wrong usage exits with 2") {
    for (const char* arguments :
         {"", "frobnicate", "import", "info", "info sub.onnx --nope", "verify", "run sub.onnx --input",
          "run sub.onnx --input five.npy one.npy -o ''", "bench sub.onnx --runs 0", "plan sub.onnx --shape 1x2",
          "plan sub.onnx --disable all", "plan sub.onnx --kernels 1", "plan sub.onnx --memory-limit -1"}) {
        refuses(arguments, "--help", 2);
    }
    CHECK(holds(succeeds("--help"), "verify"));
}

TEST_CASE_FIXTURE(Shell, "a failed write of standard output is one error") {
    for (const std::string command :
         {"--help", "--version", "info sub.onnx", "plan '" TENSORPASS_SOURCE_DIR "/assets/crowd_policy.onnx' --glsl"}) {
        refuses(command + " >/dev/full", "cannot write to standard output");
    }
}

TEST_CASE_FIXTURE(Shell, "a write that fails half way harms no file") {
    save("long.npy", {4096, 2}, Values(8192));
    write("old.tpass", "precious");
    write("out/output_0.npy", "precious");
    environment = "ulimit -f 8 && MESA_SHADER_CACHE_DISABLE=true";
    refuses("import '" TENSORPASS_SOURCE_DIR "/assets/crowd_policy.onnx' -o old.tpass", "cannot write 'old.tpass'");
    CHECK(read("old.tpass") == "precious");
    refuses("run sub.onnx --input long.npy long.npy -o out", "cannot write 'out/output_0.npy'");
    CHECK(read("out/output_0.npy") == "precious");
    CHECK(list("out") == Names{"output_0.npy"});
    refuses("run sub.onnx --input long.npy long.npy -o new/folder", "cannot write");
}

// Sanitisers reserve more address space than the limit allows.
TEST_CASE_FIXTURE(Shell, "running out of memory is said plainly" * doctest::skip(kSanitised)) {
    identity("m.onnx", "1 3 9000 9000");
    environment = "ulimit -v 1000000 &&";
    refuses("bench m.onnx", "memory ran out");
}

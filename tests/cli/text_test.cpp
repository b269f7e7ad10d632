// Text and sound from the command line.
#include "plugin/sound/sound.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/shared.hpp"
#include "tests/support/tokenizers.hpp"

namespace tp::test {
namespace {

using nlohmann::json;

TEST_CASE_FIXTURE(Shell, "tokenize gives the reference's tokens, from a file or from an asset") {
    write("tokenizer.json", word_piece_tokenizer().dump());
    CHECK(json::parse(succeeds("tokenize tokenizer.json --text 'Cafés[SEP]' --json"))["ids"] ==
          Shape{2, 4, 6, 3, 3, 0});
    succeeds("import sub.onnx -o sub.tpass --tokenizer tokenizer.json");
    CHECK(holds(succeeds("tokenize sub.tpass --text caf"), "5  'caf'"));
    write("tokenizer.json", "{\"model\": ");
    refuses("import sub.onnx -o sub.tpass --tokenizer tokenizer.json", "damaged");
    refuses("generate sub.onnx --ids 1", "not a decoder");
    refuses("generate sub.onnx", "give --prompt or --ids", 2);
}

TEST_CASE_FIXTURE(Shell,
                  "generate takes a source or an asset, and finds the tokenizer" * doctest::skip(lacks_shared())) {
    write("llama/model.onnx", std::string(as_text(read_file(shared_path("decoders/llama_dynamo/model.onnx")).span())));
    const std::string flags = " --ids 252,42,99,42,146,312,45,124,130 --tokens 3";
    CHECK(succeeds("generate llama/model.onnx" + flags) == "59,267,122\n");
    succeeds("import llama/model.onnx -o plain.tpass --state 'present*=past_key_values*'");
    const json result = json::parse(succeeds("generate plain.tpass --json --stop-ids 122" + flags));
    CHECK(result["ids"] == Shape{59, 267});
    CHECK(result["end"] == "stop");
    CHECK(result["prompt_tokens_per_second"] > 0);
    refuses("generate llama/model.onnx --prompt ab", "no tokenizer.json beside the model");
    write("llama/tokenizer.json", byte_level_tokenizer().dump());
    CHECK(succeeds("generate llama/model.onnx --chat --prompt ab --choice cab") == "cab\n");
}

void write_tone(Shell& shell, const std::string& name, double hertz, int rate, int samples) {
    Sound tone{{}, rate};
    for (int i = 0; i < samples; ++i)
        tone.samples.push_back(static_cast<float>(std::sin(2 * M_PI * hertz * i / rate) / 2));
    shell.write(name, std::string(as_text(encode_wav(tone))));
}

TEST_CASE_FIXTURE(Shell, "run resamples a sound, and writes one") {
    identity("echo.onnx", "1 time");
    write_tone(*this, "tone.wav", 1000, 48000, 4800);
    refuses("run echo.onnx --input tone.wav -o out", "--sample-rate");
    succeeds("run echo.onnx --input tone.wav -o out --sample-rate 8000");
    const Array first = load("out/output_0.npy");
    REQUIRE(first.shape == Shape{1, 800});
    CHECK(first.reals()[402] == doctest::Approx(0.5).epsilon(0.001));
    succeeds("run echo.onnx --input out/output_0.wav -o again --sample-rate 8000");
    CHECK(load("again/output_0.npy").reals()[402] == doctest::Approx(0.5).epsilon(0.001));
    write("bad.wav", "RIFF");
    refuses("run echo.onnx --input bad.wav -o out --sample-rate 8000", "cannot read the sound");
}

TEST_CASE_FIXTURE(Shell, "the logmel head gives Whisper's features") {
    identity("features.onnx", "1 80 20");
    succeeds("import features.onnx -o ear.tpass --head logmel");
    write_tone(*this, "tone.wav", 1000, 16000, 1600);
    succeeds("run ear.tpass --input tone.wav -o out");
    const Values features = load("out/output_0.npy").reals();
    // These are from the transformers package's WhisperFeatureExtractor.
    CHECK(features.at(26 * 20 + 5) == doctest::Approx(1.43965).epsilon(1e-4));
    CHECK(features.at(60 * 20) == doctest::Approx(0.28644).epsilon(1e-4));
    CHECK(features.back() == doctest::Approx(-0.56035).epsilon(1e-4));
    write_tone(*this, "long.wav", 1000, 16000, 3201);
    refuses("run ear.tpass --input long.wav -o out", "takes 3200; cut the sound");
}

}  // namespace
}  // namespace tp::test

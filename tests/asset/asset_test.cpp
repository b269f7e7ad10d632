#include "runtime/asset/asset.hpp"

#include <xxhash.h>

#include <fstream>

#include "tests/asset/sample_model.hpp"
#include "tests/support/scratch.hpp"

using namespace tp;
using namespace tp::test;

namespace {

// A second asset writer, written from docs/reference/asset-format.md alone, to check the real one against.
constexpr char kInteger = 1, kText = 3, kIntegers = '\x81', kRecords = '\x84';

template <typename T>
std::string number(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

std::string sized(const std::string& payload) {
    return number(static_cast<uint32_t>(payload.size())) + payload;
}

std::string property(const std::string& name, char type, const std::string& payload, bool required = false) {
    return static_cast<char>(name.size()) + name + type + static_cast<char>(required) + sized(payload);
}

Bytes seal(const std::string& body) {
    const std::string file = "\x89TPASS\r\n" + number(XXH3_64bits(body.data(), body.size())) + body;
    return Bytes::copy_of(file.data(), file.size());
}

Bytes asset_of(const std::string& properties, uint32_t version = 1) {
    std::string body = "\1" + number(version) + number(uint64_t{0}) + sized(properties);
    while ((16 + body.size()) % 64 != 0) body += '\0';
    return seal(body);
}

/// Returns an asset whose output is its input. The arguments are extra properties for the model's record and the
/// tensor's.
Bytes identity(const std::string& in_model, const std::string& in_tensor = "") {
    const std::string zero = number(int64_t{0});
    const std::string tensor = property("name", kText, "x", true) + in_tensor + property("kind", kInteger, zero, true) +
                               property("type", kInteger, number(int64_t{1}), true);
    const std::string graph = property("inputs", kIntegers, zero, true) + property("outputs", kIntegers, zero, true);
    return asset_of(in_model + property("tensors", kRecords, sized(tensor), true) +
                    property("graphs", kRecords, sized(graph), true));
}

std::string text_of(const Bytes& bytes) {
    return std::string(as_text(bytes.span()));
}

}  // namespace

TEST_CASE("a model survives encoding, and encodes to the same bytes again") {
    const Model model = sample_model();
    const Bytes file = asset::encode(model);
    const Model read = asset::decode(file);
    CHECK(read.tensors == model.tensors);
    CHECK(read.graphs == model.graphs);
    CHECK(read.settings == model.settings);
    CHECK(text_of(read.blob.whole()) == text_of(model.blob.whole()));
    CHECK(text_of(asset::encode(read)) == text_of(file));
}

TEST_CASE("the blob is aligned, ends the file and is not copied") {
    const Bytes file = asset::encode(sample_model());
    const Model model = asset::decode(file);
    CHECK((model.blob.whole().data() - file.data()) % 64 == 0);
    CHECK(model.blob.whole().data() + model.blob.size() == file.data() + file.size());
}

TEST_CASE("an asset that stays in its file gives the same model, even once the file is replaced") {
    const Scratch scratch;
    Model model = sample_model();
    std::string blob = text_of(model.blob.whole());
    for (int i = 0; blob.size() < 5 * Blob::kSmallBytes; ++i) blob += std::to_string(i);
    model.blob = Bytes::copy_of(blob.data(), blob.size());
    asset::save(model, scratch / "a.tpass");
    const std::string file = scratch.read("a.tpass");
    const Model opened = asset::open(scratch / "a.tpass", 0);
    asset::save(sample_model(), scratch / "a.tpass");
    CHECK(text_of(asset::encode(opened)) == file);
    for (const size_t size : {size_t{0}, size_t{7}, Blob::kSmallBytes, 3 * Blob::kSmallBytes + 1}) {
        for (const size_t offset : {size_t{0}, Blob::kSmallBytes - 3, blob.size() - size})
            CHECK(text_of(opened.blob.slice(offset, size)) == blob.substr(offset, size));
    }
    CHECK(opened.blob.digest(8, 100) != opened.blob.digest(9, 100));
    CHECK(opened.blob.digest(8, 100) != opened.blob.digest(8, 101));

    for (const std::string& damaged : {file.substr(0, file.size() - 1), file.substr(0, file.size() - 1) + "x"})
        check_refused(Fault::BadModel, "truncated or altered", [&] { asset::open(scratch.write("b", damaged), 0); });
}

TEST_CASE("a file that is overwritten in place is noticed, and never read as weights") {
    const Scratch scratch;
    Model model = sample_model();
    model.blob = Bytes(std::vector<std::byte>(3 * Blob::kSmallBytes));
    asset::save(model, scratch / "a.tpass");
    std::string file = scratch.read("a.tpass");
    const Model opened = asset::open(scratch / "a.tpass", 0);
    const std::string small = text_of(opened.blob.slice(model.blob.size() - 4, 4));
    file.back() = 1;
    for (const std::string& now : {file, std::string()}) {
        std::ofstream(scratch / "a.tpass", std::ios::binary) << now;
        check_refused(Fault::File, "was overwritten", [&] { opened.blob.whole(); });
        CHECK(text_of(opened.blob.slice(model.blob.size() - 4, 4)) == small);
    }
}

TEST_CASE("the writer gives the documented bytes") {
    CHECK(text_of(asset::encode(asset::decode(identity("")))) == text_of(identity("")));
}

TEST_CASE("missing properties get their defaults") {
    const Model model = asset::decode(identity(""));
    CHECK(model.settings == ImportSettings());
    CHECK(model.tensors == std::vector<Tensor>{{"x", TensorKind::Input, ElementType::Float32}});
    const Model with_layout = asset::decode(identity("", property("layout", kInteger, number(int64_t{2}))));
    CHECK(with_layout.tensors[0].layout == TensorLayout::Nhwc);
}

TEST_CASE("unknown properties are skipped, at any depth and of any type") {
    const std::string unknown = property("thumbnail", 99, "not a record") + property("note", kText, "");
    const Model model = asset::decode(identity(unknown, unknown));
    CHECK(text_of(asset::encode(model)) == text_of(identity("")));
}

TEST_CASE("an unknown required property is refused by name") {
    const std::string unknown = property("compression", kText, "zstd", true);
    check_refused(Fault::Unsupported, "'compression'", [&] { asset::decode(identity(unknown)); });
    check_refused(Fault::Unsupported, "'compression'", [&] { asset::decode(identity("", unknown)); });
}

TEST_CASE("a malformed asset with a right checksum is refused") {
    const auto refused = [](Fault fault, const char* text, const Bytes& file) {
        check_refused(fault, text, [&] { asset::decode(file); });
    };
    refused(Fault::Unsupported, "version 2", asset_of("", 2));
    refused(Fault::BadModel, "no graph", asset_of(""));
    refused(Fault::Unsupported, "'layout'", identity("", property("layout", kText, "NCHW")));
    refused(Fault::BadModel, "'name' is repeated", identity("", property("name", kText, "y")));
    refused(Fault::BadModel, "256 is out of range", identity("", property("layout", kInteger, number(int64_t{256}))));
    refused(Fault::BadModel, "longer than", identity("", property("layout", kInteger, std::string(9, '\0'))));
    refused(Fault::BadModel, "4294967295 bytes are claimed",
            asset_of(property("tensors", kRecords, "\xff\xff\xff\xff")));
    refused(Fault::BadModel, "do not end the file", seal(text_of(identity("")).substr(16) + "more"));
    const std::string many_dimensions(4 * ((1 << 22) + 1), '\0');
    refused(Fault::Unsupported, "past the limit", identity("", property("shape", kRecords, many_dimensions)));
}

TEST_CASE("every altered byte and every truncation is refused") {
    const std::string file = text_of(asset::encode(sample_model()));
    for (size_t at = 0; at < file.size(); ++at) {
        const char* expected = at == 0 ? "" : at < 8 ? "not a Tensorpass asset" : "truncated or altered";
        std::string altered = file;
        altered[at] = static_cast<char>(altered[at] ^ (1 << at % 8));
        check_refused(Fault::BadModel, expected, [&] { asset::decode(Bytes::copy_of(altered.data(), file.size())); });
        check_refused(Fault::BadModel, expected, [&] { asset::decode(Bytes::copy_of(file.data(), at)); });
    }
}

TEST_CASE("behind the checksum, an altered byte gives a refusal or a model that encodes again") {
    const std::string body = text_of(asset::encode(sample_model())).substr(16);
    size_t refusals = 0;
    for (size_t at = 0; at < body.size(); ++at) {
        for (const int mask : {0x01, 0xff}) {
            std::string altered = body;
            altered[at] = static_cast<char>(altered[at] ^ mask);
            std::optional<Model> model;
            try {
                model = asset::decode(seal(altered));
            } catch (const Error&) {
                ++refusals;
            }
            if (model) CHECK(asset::decode(asset::encode(*model)).graphs.size() == model->graphs.size());
        }
    }
    CHECK(refusals > body.size());
}

TEST_CASE("assets are saved and loaded by path, and refusals name the file") {
    const Scratch scratch;
    asset::save(sample_model(), scratch / "a.tpass");
    CHECK(asset::load(scratch / "a.tpass").graphs == sample_model().graphs);
    CHECK(scratch.list() == std::vector<std::string>{"a.tpass"});
    check_refused(Fault::File, "b.tpass", [&] { asset::load(scratch / "b.tpass"); });
    scratch.write("c.tpass", "version https://git-lfs.github.com/spec/v1\n");
    check_refused(Fault::BadModel, "c.tpass': this is a Git LFS pointer", [&] { asset::load(scratch / "c.tpass"); });
}

TEST_CASE("a reader that does not know a setting that changes results refuses the asset") {
    const std::string body = text_of(asset::encode(sample_model())).substr(16);
    for (const std::string name : {"images", "state_pairs", "kept_operators", "deviation", "batch_axis"}) {
        std::string renamed = body;
        renamed.at(body.find(name)) = 'X';
        check_refused(Fault::Unsupported, "X" + name.substr(1), [&] { asset::decode(seal(renamed)); });
    }
}

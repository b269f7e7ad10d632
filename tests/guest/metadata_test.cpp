// What a host learns of a model's metadata.
#include "runtime/asset/asset.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"

namespace tp::test {

TEST_CASE("a host reads metadata and labels, whose texts outlast a reload") {
    Rig rig;
    Model stored = scaler({2}, 2);
    stored.metadata = {{{"author", "Ada"}, {"licence", "%s"}}, {{"y", {"cat", "dog"}}}};
    tensorpass::Model model = rig.load(stored);
    CHECK(model.metadata("licence") == std::string("%s"));
    CHECK(model.metadata("version") == nullptr);
    const char* before = model.label("y", 1);
    CHECK(model.label("y", 2) == nullptr);
    CHECK(model.label("y", -1) == nullptr);
    check_fails(TP_ERROR_UNKNOWN_NAME, "no output named 'x'", [&] { model.label("x", 0); });

    stored.metadata.labels[0].names[1] = "wolf";
    const Bytes file = asset::encode(stored);
    model.reload({sizeof(tp_model_desc), nullptr, file.data(), file.size()});
    CHECK(model.label("y", 1) == std::string("wolf"));
    CHECK(before == std::string("dog"));
}

}  // namespace tp::test

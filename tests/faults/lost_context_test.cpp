#include <optional>

#include "runtime/asset/asset.hpp"
#include "tests/faults/faulty_driver.hpp"
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

tensorpass::Instance doubler(const tensorpass::Context& context) {
    const Bytes asset = asset::encode(scaler({2}, 2));
    tensorpass::Instance instance(tensorpass::Model(context, asset.data(), asset.size()));
    instance.write("x", Floats{1, 2});
    instance.enqueue();
    CHECK(instance.read<float>("y") == Floats{2, 4});
    return instance;
}

}  // namespace

TEST_CASE("after a loss, destroying the old context harms nothing in the new one") {
    enum How { kWeAreTold, kHostIsTold, kHostAbandons };
    for (const How how : {kWeAreTold, kHostIsTold, kHostAbandons}) {
        CAPTURE(how);
        FaultyDriver driver(how == kHostAbandons ? FaultyDriver::Fault::Refusal : FaultyDriver::Fault::Reset);
        std::optional<tensorpass::Context> old(FaultyDriver::loader);
        std::optional<tensorpass::Instance> stranded = doubler(*old);
        driver.reset();
        if (how == kHostIsTold)
            CHECK(reinterpret_cast<GLenum (*)()>(FaultyDriver::loader("glGetGraphicsResetStatus"))() != 0);
        if (how == kHostAbandons) old->abandon();
        check_fails(TP_ERROR_CONTEXT_LOST, "make another", [&] { stranded->read<float>("y"); });

        // The new context reuses the old one's object names.
        const HeadlessContext fresh;
        const tensorpass::Context context(HeadlessContext::loader);
        tensorpass::Instance instance = doubler(context);
        check_fails(TP_ERROR_CONTEXT_LOST, "lost", [&] { stranded->enqueue(); });
        check_fails(TP_ERROR_CONTEXT_LOST, "lost", [&] { old->update(); });
        stranded.reset();
        old.reset();
        instance.write("x", Floats{3, 4});
        instance.enqueue();
        CHECK(instance.read<float>("y") == Floats{6, 8});
        CHECK(driver.gl.GetError() == GL_NO_ERROR);
    }
}

TEST_CASE("with no context current a call is refused, and works once there is one") {
    const FaultyDriver driver;
    const tensorpass::Context context(FaultyDriver::loader);
    tensorpass::Instance instance = doubler(context);
    driver.headless.release();
    check_fails(TP_ERROR_DEVICE, "no OpenGL context is current", [&] { instance.enqueue(); });
    check_fails(TP_ERROR_DEVICE, "no OpenGL context is current", [&] { instance.read<float>("y"); });
    driver.headless.make_current();
    CHECK(instance.read<float>("y") == Floats{2, 4});
}

}  // namespace tp::test

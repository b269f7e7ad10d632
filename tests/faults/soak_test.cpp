// Plays a long game in which instances are created, resized, reloaded, cancelled and destroyed at random.
#include <fmt/ranges.h>
#include <malloc.h>

#include <list>
#include <optional>

#include "runtime/asset/asset.hpp"
#include "tests/faults/faulty_driver.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

/// There are more sizes than an instance keeps plans for.
constexpr int kSizes = 12;
constexpr size_t kMostActors = 4;

Shape shape_of(int size) {
    return {1, 3, 4 + size, 5};
}

/// One version of the model. Each has different weights.
struct Version {
    explicit Version(uint32_t seed) {
        const Model model = x_to_y({1, 3, -1, -1}, [&](ModelBuilder& m, TensorIndex x) {
            const TensorIndex mixed = m.op("Conv", {x, m.constant(random_array({4, 3, 1, 1}, seed))});
            return m.op("Conv", {m.op("Relu", {mixed}), m.constant(random_array({3, 4, 3, 3}, seed))});
        });
        asset = asset::encode(with_symbols(model, 0, {"", "", "height"}));
        for (int size = 0; size < kSizes; ++size) outputs.push_back(evaluate(model, {random_array(shape_of(size))})[0]);
    }

    Bytes asset;
    std::vector<Array> outputs;
};

struct Actor {
    tensorpass::Instance instance;
    int size = 0;
    /// The result that the run in progress must give, or null if that run began with an earlier plan.
    const Array* expected = nullptr;
};

struct Census {
    std::map<std::string, int64_t> objects;
    uint64_t gpu_bytes = 0;
    int64_t blocks = 0;
    size_t heap_bytes = 0;
};

class World {
public:
    explicit World(tp_prepare_mode mode)
        : context_({.size = sizeof(tp_context_desc), .gl_loader = FaultyDriver::loader, .prepare_mode = mode}),
          blocks_(mode == TP_PREPARE_BLOCKING),
          model_(context_, versions_[0].asset.data(), versions_[0].asset.size()),
          counter_model_(load(accumulator({1, 1}))) {
        start_counter();
        spawn();
    }

    void frame() {
        context_.update();
        if (one_in(400)) reload();
        if (one_in(100) && actors_.size() < kMostActors) spawn();
        // The first actor lives throughout.
        if (one_in(100) && actors_.size() > 1) actors_.erase(std::next(actors_.begin()));
        for (Actor& actor : actors_) act(actor);
        count();
    }

    /// Brings the world to one fixed state, with its first actor still alive, and counts the objects and memory in use.
    Census census() {
        actors_.erase(std::next(actors_.begin()), actors_.end());
        Actor& elder = actors_.front();
        elder.instance.cancel();
        // The planning thread works in order, so once it has planned this, no plan of a destroyed actor is left on it.
        reload();
        do {
            context_.update();
            elder.instance.advance(kTinyBudget);
        } while (elder.instance.status().outdated != 0);
        elder.instance.cancel();
        // The context keeps up to one arena for each instance. Destroying the counter leaves just one.
        counter_.reset();
        start_counter();
        for (int size = 0; size < kSizes; ++size) {
            resize(elder, size);
            elder.instance.prepare();
            finish_in_slices(elder.instance, 100);
        }
        driver_.gl.Finish();
        const tp_context_info info = context_.info();
        // The driver's memory is in the heap too.
        const struct mallinfo2 heap = mallinfo2();
        return {driver_.objects(), info.weight_bytes + info.transient_bytes + info.other_bytes, live_blocks(),
                heap.uordblks + heap.hblkhd};
    }

    std::map<std::string, int64_t> events;

private:
    bool one_in(uint32_t chances) { return random_() % chances == 0; }

    tensorpass::Model load(const Model& model) {
        const Bytes asset = asset::encode(model);
        return {context_, asset.data(), asset.size()};
    }

    void start_counter() {
        counter_.emplace(counter_model_);
        counter_->write("x", Floats{1});
        counter_->prepare();
    }

    void reload() {
        version_ = (version_ + 1) % versions_.size();
        model_.reload(
            {sizeof(tp_model_desc), nullptr, versions_[version_].asset.data(), versions_[version_].asset.size()});
        ++events["reloads"];
    }

    void spawn() {
        resize(actors_.emplace_back(Actor{tensorpass::Instance(model_)}), 0);
        ++events["instances"];
    }

    void resize(Actor& actor, int size) {
        actor.size = size;
        // The first actor's memory is the same at each census. The others need a plan for each size.
        actor.instance.reserve("height", shape_of(&actor == &actors_.front() ? kSizes - 1 : size)[2]);
        write(actor.instance, "x", random_array(shape_of(size)));
        ++events["resizes"];
    }

    void act(Actor& actor) {
        tensorpass::Instance& instance = actor.instance;
        if (one_in(150)) resize(actor, static_cast<int>(random_() % kSizes));
        if (instance.status().running != 0 && one_in(10)) {
            instance.cancel();
            ++events["cancels"];
        }
        // Frames here take no time, so on a busy machine the planning thread might never catch up without this.
        if (instance.status().outdated != 0 && instance.status().running == 0 && one_in(30)) instance.prepare();
        const tp_instance_status before = instance.status();
        if (before.running == 0) {
            const bool current = before.outdated == 0 || blocks_;
            actor.expected = current ? &versions_[version_].outputs[actor.size] : nullptr;
        }
        one_in(8) ? instance.enqueue() : instance.advance(kTinyBudget);
        if (instance.status().runs == before.runs || actor.expected == nullptr) return;
        std::vector<std::byte> bytes(actor.expected->bytes.size());
        instance.read("y", TP_FLOAT32, bytes.data(), bytes.size());
        check_close({ElementType::Float32, actor.expected->shape, Bytes(std::move(bytes))}, *actor.expected);
        ++events["results checked"];
    }

    /// Runs the counter, which exercises state and readbacks.
    void count() {
        Floats value(1);
        tp_result result{sizeof result};
        if (counter_->poll_readback("next", value, &result)) CHECK(value[0] == result.run);
        if (!one_in(4)) return;
        counter_->enqueue();
        counter_->request_readback("next");
    }

    FaultyDriver driver_;
    std::array<Version, 3> versions_{Version(1), Version(2), Version(3)};
    size_t version_ = 0;
    std::mt19937 random_;
    tensorpass::Context context_;
    bool blocks_;
    tensorpass::Model model_;
    tensorpass::Model counter_model_;
    std::optional<tensorpass::Instance> counter_;
    std::list<Actor> actors_;
};

void soak(tp_prepare_mode mode, int frames) {
    constexpr int kCensuses = 10;
    // This is less than the number of reloads, the rarest event, so a leak in any event would show.
    constexpr int64_t kBlockSlack = 20;
    // malloc counts the free blocks in its threads' caches as used.
    constexpr size_t kHeapSlack = 256 << 10;
    World world(mode);
    std::optional<Census> first;
    for (int part = 1; part <= kCensuses; ++part) {
        for (int frame = 0; frame < frames / kCensuses; ++frame) world.frame();
        const Census now = world.census();
        MESSAGE(fmt::format("frame {}: heap {} in {} blocks, GPU {}, {}", part * frames / kCensuses, now.heap_bytes,
                            now.blocks, now.gpu_bytes, now.objects));
        // Caches are still filling during the first parts, so the baseline is taken after them.
        if (part == 2) first = now;
        if (!first) continue;
        CHECK(now.objects == first->objects);
        CHECK(now.gpu_bytes == first->gpu_bytes);
        CHECK(now.blocks <= first->blocks + kBlockSlack);
        CHECK(now.heap_bytes <= first->heap_bytes + kHeapSlack);
    }
    MESSAGE(fmt::format("{}", world.events));
    CHECK(world.events["results checked"] > frames / 10);
}

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE("over 100,000 frames, memory and GL objects stay flat and results stay right") {
        soak(TP_PREPARE_INCREMENTAL, 100'000);
    }

    TEST_CASE("so they do when preparing blocks") {
        // Mesa 26 still grows a table of its own after 4,000 frames, so the baseline must come later than that.
        soak(TP_PREPARE_BLOCKING, 40'000);
    }
}

}  // namespace tp::test

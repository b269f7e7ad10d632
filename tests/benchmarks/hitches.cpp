// Measures the worst frame during a load, a resize and a reload, for each way of preparing and each state of the two
// caches.

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <future>
#include <thread>

#include "plugin/headless/headless_context.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/benchmarks/frames.hpp"

namespace {

using namespace tp;
using namespace tp::bench;
namespace fs = std::filesystem;

constexpr float kBudgetMs = 4;
constexpr auto kFramePeriod = std::chrono::microseconds(16667);
constexpr double kPatienceMs = 600e3;
constexpr std::array kModes{"blocking", "incremental", "shared"};

/// The folders of our program cache and of Mesa's. The first row of the table fills those named "kept", for later rows
/// to reuse.
struct Caches {
    const char* label;
    const char* ours;
    const char* mesa;
};
constexpr std::array kCaches{Caches{"cold | cold", "ours-kept", "mesa-kept"},
                             Caches{"warm | cold", "ours-kept", "mesa"}, Caches{"cold | warm", "ours", "mesa-kept"},
                             Caches{"warm | warm", "ours-kept", "mesa-kept"}};

/// Returns the same graph with different weights, as if after more training. They must be packed and uploaded again.
Model retrained(Model model) {
    const Bytes old = model.blob.whole();
    std::vector<std::byte> blob(old.span().begin(), old.span().end());
    for (const Tensor& tensor : model.tensors) {
        if (tensor.type != ElementType::Float32 || tensor.size <= sizeof(float) * kMaxRank) continue;
        for (uint64_t at = 0; at < tensor.size; at += sizeof(float)) blob[tensor.offset + at] ^= std::byte{1};
    }
    model.blob = Bytes(std::move(blob));
    return model;
}

/// A game at 60 frames a second that gives the model 4 ms of each.
class Game {
public:
    Game(tp_prepare_mode mode, const std::string& cache) : mode_(mode), context_(describe(cache)) {
        gladLoadGLContext(&gl_, HeadlessContext::loader);
    }

    /// Prints the cells of one row of the table.
    void play(const PictureModel& picture, const fs::path& folder) {
        const Textures first(gl_, picture.size);
        const Textures second(gl_, {picture.size.width + 64, picture.size.height + 48});
        const auto nothing = [] {};
        gl_.Finish();
        const auto load = [&] { model_.emplace(context_, (folder / "first.tpass").c_str()); };
        phase(load, [&] { first.bind(instance_.emplace(*model_), picture); });
        phase(nothing, [&] { second.bind(*instance_, picture); });
        phase([&] { model_->reload((folder / "second.tpass").c_str()); }, nothing);
        phase(nothing, nothing);
        const tp_context_info info = context_.info();
        fmt::print(" {} | {} |\n", info.programs_compiled, info.programs_loaded);
        instance_.reset();
    }

private:
    tp_context_desc describe(const std::string& cache) {
        const auto bind = [](void* user, int current) {
            const HeadlessContext& shared = static_cast<Game*>(user)->shared_;
            current != 0 ? shared.make_current() : shared.release();
            return 1;
        };
        return {.size = sizeof(tp_context_desc),
                .gl_loader = HeadlessContext::loader,
                .user = this,
                .prepare_mode = mode_,
                .bind_shared_context = bind,
                .cache_directory = cache.c_str()};
    }

    /// Measures one change. `read` runs on a loading thread, unless the mode is blocking, and `change` runs in the
    /// first frame after that has finished. Frames continue until a run that reflects the change has finished.
    void phase(const std::function<void()>& read, const std::function<void()>& change) {
        const Clock::time_point start = Clock::now();
        auto reading = std::async(mode_ == TP_PREPARE_BLOCKING ? std::launch::deferred : std::launch::async, read);
        double worst = 0;
        bool current = false;
        for (bool done = false; !done;) {
            const Clock::time_point next = Clock::now() + kFramePeriod;
            const auto frame = [&] {
                if (reading.valid() && reading.wait_for(std::chrono::seconds(0)) != std::future_status::timeout) {
                    reading.get();
                    change();
                }
                if (mode_ != TP_PREPARE_BLOCKING) context_.update();
                if (!instance_) return;
                const tp_instance_status before = instance_->status();
                if (!reading.valid() && !before.running) current = mode_ == TP_PREPARE_BLOCKING || !before.outdated;
                instance_->advance(kBudgetMs);
                done = current && !instance_->status().running;
            };
            worst = std::max(worst, time_frame(gl_, frame));
            if (milliseconds_since(start) > kPatienceMs) throw std::runtime_error("the instance never got ready");
            std::this_thread::sleep_until(next);
        }
        fmt::print(" {:.1f} ({:.1f} s) |", worst, milliseconds_since(start) / 1000);
    }

    tp_prepare_mode mode_;
    HeadlessContext headless_;
    HeadlessContext shared_ = HeadlessContext::sharing(headless_);
    Gl gl_{};
    tensorpass::Context context_;
    std::optional<tensorpass::Model> model_;
    std::optional<tensorpass::Instance> instance_;
};

/// Does the work in a child process. Each row needs one, since Mesa reads its cache's path only once and keeps compiled
/// shaders in memory.
bool in_new_process(const std::function<void()>& work) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        try {
            work();
            std::exit(0);
        } catch (const std::exception& error) {
            std::fprintf(stderr, "%s\n", error.what());
            std::exit(1);
        }
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool measure(const char* path, const fs::path& folder, std::string_view only_mode) {
    const PictureModel picture = import_picture_model(path);
    asset::save(picture.model, folder / "first.tpass");
    asset::save(retrained(picture.model), folder / "second.tpass");
    bool good = in_new_process([] {
        const HeadlessContext headless;
        fmt::print("{}\n", tensorpass::Context(HeadlessContext::loader).info().renderer);
    });
    fmt::print("The worst frame in ms, at a budget of {} ms, and the time until the first new result.\n\n", kBudgetMs);
    fmt::print("| Mode | Our cache | Mesa's | Load | Resize | Reload | No change | Compiled | From cache |\n");
    fmt::print("|---|---|---|---|---|---|---|---|---|\n");
    for (size_t mode = 0; mode < kModes.size(); ++mode) {
        if (!only_mode.empty() && only_mode != kModes[mode]) continue;
        for (const Caches& caches : kCaches) {
            good = good && in_new_process([&] {
                       const fs::path ours = folder / kModes[mode] / caches.ours;
                       const fs::path mesa = folder / kModes[mode] / caches.mesa;
                       fs::create_directories(ours);
                       fs::create_directories(mesa);
                       setenv("MESA_SHADER_CACHE_DIR", mesa.c_str(), 1);
                       setenv("MESA_SHADER_CACHE_DISABLE", "false", 1);
                       fmt::print("| {} | {} |", kModes[mode], caches.label);
                       Game(static_cast<tp_prepare_mode>(mode), ours).play(picture, folder);
                   });
        }
    }
    return good;
}

}  // namespace

int main(int argc, char** argv) {
    const std::string_view mode = argc > 2 ? argv[2] : "";
    if (argc < 2 || argc > 3 || (argc == 3 && std::ranges::count(kModes, mode) == 0)) {
        std::fputs("usage: tensorpass-hitches MODEL.onnx [blocking|incremental|shared]\n", stderr);
        return 2;
    }
    std::string folder = fs::temp_directory_path() / "tensorpass-hitches-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) {
        std::perror(folder.c_str());
        return 1;
    }
    bool good = false;
    try {
        good = measure(argv[1], folder, mode);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
    }
    fs::remove_all(folder);
    return good ? 0 : 1;
}

#pragma once

#include <map>

#include "catalogue.hpp"

namespace tp::inspector {

/// A second instance that repeats a live instance's run, one slice in each frame, and fetches tensors without waiting
/// for the GPU. Failures throw tensorpass::Error.
class Mirror {
public:
    Mirror(tp_instance live, const Catalogue& catalogue);
    Mirror(const Mirror&) = delete;
    Mirror& operator=(const Mirror&) = delete;
    ~Mirror();

    /// Starts a run that fetches these tensors of the main graph. The previous run must have finished.
    void start(std::vector<int> tensors);

    /// Does one frame's work. Returns true in the frame in which `fetched` becomes complete.
    bool update(float budget_ms);

    /// Does one frame's work of preparing for the live instance's current inputs. Returns true if a run can start now.
    bool follow();

    void stop();
    bool busy() const { return stage_ != Stage::Idle; }
    bool preparing() const { return stage_ == Stage::Preparing; }
    float progress() const { return status().progress; }
    tp_instance handle() const { return instance_; }

    std::map<int, Values> fetched;

private:
    enum class Stage { Idle, Preparing, Running, Fetching };

    struct Fetch {
        int tensor = 0;
        tp_tensor_info info{};
        std::shared_ptr<std::vector<std::byte>> bytes;
    };

    tp_instance_status status() const;
    void pin(const std::vector<int>& tensors);
    void request();
    bool collect();

    tp_instance live_;
    const Catalogue& catalogue_;
    tp_instance instance_{};
    Stage stage_ = Stage::Idle;
    std::vector<int> pinned_;
    std::vector<int> wanted_;
    std::vector<Fetch> fetches_;
};

}  // namespace tp::inspector

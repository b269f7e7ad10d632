#pragma once

#include <optional>
#include <string>

#include "editor/app/document.hpp"
#include "editor/inspector/support/task.hpp"
#include "editor/toolkit/jobs/autotuner.hpp"

namespace tp::editor {

/// Runs the autotuner on another thread, at the shapes that the instance has now, and shows what it found.
class TuneDialog {
public:
    enum class Outcome : uint8_t { Open, Closed, WantsSaving };

    TuneDialog(const Document& document, tensorpass::Instance& instance);

    Outcome draw();
    bool busy() const { return task_.active(); }

    std::optional<toolkit::Tuned> tuned;

private:
    void draw_result(const toolkit::Tuned& result) const;

    std::string problem_;
    inspector::Task<toolkit::Tuned> task_;
};

}  // namespace tp::editor

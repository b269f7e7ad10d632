#pragma once

#include <imgui.h>

#include <optional>
#include <string>

#include "editor/inspector/support/task.hpp"
#include "editor/toolkit/selftest/selftest.hpp"

namespace tp::editor {

/// Runs the self-test on another thread, in a GL context of its own, and shows its report.
class SelfTestDialog {
public:
    enum class Outcome : uint8_t { Open, Closed, WantsSaving };

    Outcome draw(ImFont* monospace);
    bool busy() const { return task_.active(); }

    /// The report as the command line prints it, or "" if there is none yet.
    const std::string& text() const { return text_; }

private:
    void start();
    void take_result();
    void draw_status();

    std::string only_;
    std::optional<toolkit::SelfTestReport> report_;
    std::string text_;
    std::string problem_;
    inspector::Task<toolkit::SelfTestReport> task_;
};

}  // namespace tp::editor

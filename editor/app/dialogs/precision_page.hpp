#pragma once

#include <imgui.h>

#include "editor/app/document.hpp"
#include "runtime/model/file.hpp"

namespace tp::editor {

/// The page of the import dialog that chooses a lower precision, and measures the accuracy that it would cost.
class PrecisionPage {
public:
    PrecisionPage(const Origin& origin, Shrinking shrinking, ImFont* const& bold)
        : origin_(origin), chosen_(std::move(shrinking)), bold_(bold) {}

    /// Draws the page. `options` returns all of the dialog's settings, or throws. Returns true if the user asks to
    /// browse for samples.
    bool draw(const std::function<importer::ImportOptions()>& options);
    bool busy() const { return measuring_.active(); }

    Shrinking shrinking() const { return chosen_.precision == Shrinking::Precision::Unchanged ? Shrinking() : chosen_; }
    void set_samples(const std::filesystem::path& folder) { chosen_.samples = to_utf8(absolute_path(folder)); }

private:
    void measure(const importer::ImportOptions& options);
    void draw_report(const toolkit::ShrinkReport& report);
    /// Draws the check box that keeps an operator in float32. `row` is its ImGui identifier. The name cannot serve as
    /// one, since it may be listed twice or contain "###".
    void draw_keep(int row, const std::string& name, const std::string& text);

    const Origin& origin_;
    Shrinking chosen_;
    ImFont* const& bold_;
    /// The choices that `report_` was measured with.
    Shrinking measured_;
    std::optional<toolkit::ShrinkReport> report_;
    std::string problem_;
    inspector::Task<toolkit::ShrinkReport> measuring_;
};

}  // namespace tp::editor

#pragma once

#include "editor/app/dialogs/convention_preview.hpp"
#include "editor/app/dialogs/precision_page.hpp"
#include "editor/app/document.hpp"

namespace tp::editor {

/// Shows a model's inputs and outputs, and edits its import settings.
class ImportDialog {
public:
    enum class Outcome { Open, Cancelled, Confirmed, WantsSamples };

    ImportDialog(Origin given, const importer::ImportOptions& options, std::unique_ptr<ConventionPreview> preview,
                 ImFont* const& bold);

    /// After Confirmed it stays as it is, to be drawn again if the import fails.
    Outcome draw();
    bool busy() const { return preview_->busy() || (selected_ == kPrecision && precision.busy()); }

    /// Throws if a shape cannot be read.
    importer::ImportOptions options() const;

    const Origin origin;
    PrecisionPage precision;
    /// Why the last attempt failed.
    std::string problem;

private:
    /// In place of a port's index.
    static constexpr int kPrecision = -1;

    struct Port {
        const Tensor* tensor = nullptr;
        bool is_input = false;
        std::string shape;
        std::optional<ImageConvention> image;
        /// For an input: the output that it is carried over from, counting from 1, or 0.
        int state = 0;
        int32_t batch_axis = importer::kInferBatchAxis;
    };

    void draw_list();
    void draw_port(Port& port);
    void draw_image(Port& port);
    void draw_preview(const Port& port);
    static void draw_convention(ImageConvention& convention);

    std::vector<Port> ports_;
    std::vector<std::string> state_choices_{"None"};
    std::vector<KeptOperator> kept_;
    size_t unsupported_ = 0;
    int selected_ = 0;
    std::unique_ptr<ConventionPreview> preview_;
    ImFont* const& bold_;
};

}  // namespace tp::editor

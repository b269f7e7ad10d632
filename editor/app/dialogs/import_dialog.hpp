#pragma once

#include <map>

#include "editor/app/dialogs/convention_preview.hpp"
#include "editor/app/dialogs/fitting_page.hpp"
#include "editor/app/dialogs/precision_page.hpp"
#include "editor/app/document.hpp"

namespace tp::editor {

/// Shows a model's inputs and outputs, and edits its import settings.
class ImportDialog {
public:
    enum class Outcome { Open, Cancelled, Confirmed, WantsSamples };

    ImportDialog(Origin given, const importer::ImportOptions& options, std::unique_ptr<ConventionPreview> preview,
                 ImFont* const& bold);

    /// Draws the dialog. It keeps its contents after Confirmed, so that it can be shown again if the import fails.
    Outcome draw();
    bool busy() const { return preview_->busy() || (selected_ == kPrecision && precision.busy()); }

    /// Returns the chosen settings. Throws if a shape cannot be parsed.
    importer::ImportOptions options() const;

    const Origin origin;
    PrecisionPage precision;
    /// Why the last import failed.
    std::string problem;

private:
    /// `selected_` has these values, instead of a port's index, while a page about the whole model is shown.
    static constexpr int kPrecision = -1;
    static constexpr int kFitting = -2;

    struct Port {
        const Tensor* tensor = nullptr;
        bool is_input = false;
        std::string shape;
        std::optional<ImageConvention> image;
        /// For a state input, the number of the output that feeds it, counting from 1. Otherwise it is 0.
        int state = 0;
        int32_t batch_axis = importer::kInferBatchAxis;
    };

    /// Lists the inputs and outputs that the fitting in `options` gives, with their settings.
    void list_ports(const importer::ImportOptions& options);
    void pair(const std::vector<StatePair>& pairs);
    void draw_list();
    void draw_reservations(const Port& port);
    void draw_port(Port& port);
    void draw_image(Port& port);
    void draw_preview(const Port& port);
    static void draw_convention(ImageConvention& convention);

    FittingPage fitting_;
    /// The origin's model after the fitting that was last applied, with its inputs' shapes as they were.
    Model fitted_;
    std::vector<Port> ports_;
    std::vector<std::string> state_choices_;
    std::vector<KeptOperator> kept_;
    /// The capacity of each named dimension, or 0 for none.
    std::map<std::string, int> reserved_;
    std::vector<StatePair> suggested_;
    size_t unsupported_ = 0;
    int selected_ = 0;
    std::unique_ptr<ConventionPreview> preview_;
    ImFont* const& bold_;
};

}  // namespace tp::editor

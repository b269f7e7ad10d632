#pragma once

#include <functional>
#include <map>

#include "editor/app/document.hpp"
#include "editor/app/input_sources.hpp"
#include "editor/app/streaming/timeline.hpp"
#include "editor/app/text_page.hpp"
#include "editor/inspector/views/result_view.hpp"

namespace tp::editor {

/// Owns the editor's instance of a model, decides when it runs, and draws the Run panel. The instance holds the inputs
/// and state of the run that is shown. Mirrors do the runs that the panels show, so the instance itself runs only to
/// update its state.
class Runs {
public:
    /// Asks the user for a file with one of these extensions, and passes it on.
    using Browse = std::function<void(const char* title, std::vector<std::string>,
                                      std::function<void(const std::filesystem::path&)>)>;

    /// `text` is null unless the model takes tokens.
    Runs(const demo::Gl& gl, inspector::GlLoader loader, const Document& document, Browse browse,
         std::unique_ptr<TextPage> text);

    /// Shows a run on the current inputs, leaving the state as it is.
    void rerun() { due_ = true; }
    /// Updates the state from the run that is shown, and then shows the next run.
    void run_once();
    void toggle_continuous() { continuous_ = !continuous_; }

    /// Does the pending work. Call it between frames.
    void update(inspector::Inspector& inspector);
    bool carrying() const { return carrying_ || timeline.busy(); }
    bool busy() const { return due_ || carrying() || continuous_ || (text_ && text_->busy()); }

    /// Gives each input a shape. If one cannot change, it sets `failure` and changes nothing.
    void set_shapes(const std::vector<inspector::Extents>& shapes);

    /// If the model seems to have state that is not fed back, this says so. It returns the pairs once the user accepts.
    std::vector<StatePair> draw_state_banner();
    void draw_toolbar();
    void draw_panel(inspector::Workspace& workspace);

    tensorpass::Instance instance;
    Inputs inputs;
    Timeline timeline;
    /// Why the inputs could not be fed. The editor clears this once it has shown it.
    std::string failure;

private:
    /// The text that the user is typing for an input, and why it was refused, if it was.
    struct Draft {
        std::string shape;
        std::string numbers;
        std::string problem;
    };

    void draw_input(Input& input, Draft& draft);
    void draw_source(Input& input, Draft& draft);
    void draw_preview(inspector::Workspace& workspace, int tensor, ImVec2 size);
    void use_text();
    void choose_file(Input& input, bool takes_folder = false);
    template <typename Change>
    void apply(Draft& draft, Change change);

    const Document& document_;
    inspector::GlLoader loader_;
    Browse browse_;
    std::unique_ptr<TextPage> text_;
    bool shows_text_ = false;
    /// The inputs are those of a whole text, so no run follows on from another.
    bool runs_text_ = false;
    std::vector<Draft> drafts_;
    std::vector<StatePair> suggested_;
    std::map<int, inspector::Picture> pictures_;
    std::map<int, inspector::ResultView> results_;
    int shown_input_ = 0;
    int shown_output_ = 0;
    bool due_ = false;
    bool carrying_ = false;
    bool continuous_ = false;
    bool has_run_ = false;
    double fed_at_ = 0;
};

}  // namespace tp::editor

#include "editor/app/dialogs/convention_preview.hpp"

#include "editor/app/dialogs/dialog.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "runtime/asset/asset.hpp"

namespace tp::editor {
namespace {

constexpr int kOutput = 1;

}  // namespace

ConventionPreview::Trial::Trial(const tensorpass::Context& context, const Bytes& asset)
    : model(context, asset.data(), asset.size()),
      instance(model),
      catalogue(inspector::view_of(instance.handle())),
      mirror(instance.handle(), catalogue) {}

ConventionPreview::ConventionPreview(const demo::Gl& gl, const tensorpass::Context& context, inspector::GlLoader loader)
    : context_(context), scene_(gl), picture_(loader) {
    scene_.resize({320, 180});
    demo::Scene(gl).draw(scene_, 2);
}

void ConventionPreview::start(ElementType type, const Shape& shape, const ImageConvention& convention) {
    Model model;
    model.tensors = {{"picture", TensorKind::Input, type, importer::fixed_dimensions(shape)},
                     {"copy", TensorKind::Output}};
    model.graphs = {{"preview", {0}, {kOutput}, {{"", "Identity", "", 13, {0}, {kOutput}}}}};
    model.settings.images = {{"picture", convention}};
    trial_ = std::make_unique<Trial>(context_, asset::encode(model));
    trial_->instance.bind_texture("picture", scene_.texture());
    trial_->mirror.start({kOutput});
}

void ConventionPreview::draw(const Tensor& input, const Shape& shape, ImageConvention convention, ImVec2 size) {
    if (convention.fit == Fit::Exact || convention.fit == Fit::Pad) convention.fit = Fit::Stretch;
    convention.flip = true;  // GL draws the scene's bottom row first.
    try {
        if (!busy() && (started_ != std::pair(shape, convention) || (!trial_ && problem_.empty()))) {
            started_ = {shape, convention};
            problem_.clear();
            start(input.type, shape, convention);
        }
        if (trial_ && trial_->mirror.update(8))
            reading_ = std::make_shared<inspector::Reading>(trial_->mirror.fetched[kOutput]);
    } catch (const std::exception& error) {
        problem_ = toolkit::message_of(error);
        stop();
    }
    if (!problem_.empty()) return ui::paragraph(problem_, ui::kBad);
    if (!reading_) return ui::text("Preparing a preview…", ui::kDim);
    picture_.thumbnail(reading_, static_cast<tp_layout>(convention.layout), false, size);
    const std::string range =
        fmt::format("from {:.3g} to {:.3g}", reading_->statistics.minimum, reading_->statistics.maximum);
    ui::paragraph("The sample scene as the model gets it, " + range, ui::kDim);
    ui::mark("preview", range);
}

}  // namespace tp::editor

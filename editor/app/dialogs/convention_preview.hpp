#pragma once

#include "editor/app/input_sources.hpp"
#include "editor/inspector/probes/mirror.hpp"
#include "editor/inspector/views/picture.hpp"

namespace tp::editor {

/// Shows the sample scene as an input would receive it. The runtime itself does the conversion, by running a model that
/// only copies its input.
class ConventionPreview {
public:
    ConventionPreview(const demo::Gl& gl, const tensorpass::Context& context, inspector::GlLoader loader);

    /// Draws the preview. `shape` is the input's shape, with a value for each free dimension.
    void draw(const Tensor& input, const Shape& shape, ImageConvention convention, ImVec2 size);
    bool busy() const { return trial_ && trial_->mirror.busy(); }
    void stop() { trial_.reset(); }

private:
    struct Trial {
        Trial(const tensorpass::Context& context, const Bytes& asset);

        tensorpass::Model model;
        tensorpass::Instance instance;
        inspector::Catalogue catalogue;
        inspector::Mirror mirror;
    };

    void start(ElementType type, const Shape& shape, const ImageConvention& convention);

    const tensorpass::Context& context_;
    demo::Target scene_;
    inspector::Picture picture_;
    std::optional<std::pair<Shape, ImageConvention>> started_;
    std::unique_ptr<Trial> trial_;
    std::shared_ptr<const inspector::Reading> reading_;
    std::string problem_;
};

}  // namespace tp::editor

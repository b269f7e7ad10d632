// Runs Tensorpass inside OpenSceneGraph, a renderer that caches its GL state and skips changes that look redundant.
// Every Tensorpass call restores that state, so this example never has to invalidate the cache.
//
// The scene is drawn at a low resolution. The left pane shows its texels as they are, and the right one the model's
// output.
#include <cstdio>
#include <optional>
#include <osg/GLExtensions>
#include <osg/MatrixTransform>
#include <osg/ShapeDrawable>
#include <osg/Texture2D>
#include <osgDB/WriteFile>
#include <osgViewer/Viewer>
#include <string>
#include <tensorpass.hpp>

namespace {

constexpr int kWidth = 240;
constexpr int kHeight = 270;
constexpr int kScale = 2;
constexpr unsigned kScreenshotFrame = 20;

/// Runs the model when the scene's camera has drawn.
class Upscaler : public osg::Camera::DrawCallback {
public:
    Upscaler(std::string path, osg::Texture* scene, osg::Texture* upscaled)
        : path_(std::move(path)), scene_(scene), upscaled_(upscaled) {}

    void operator()(osg::RenderInfo& info) const override {
        try {
            if (!instance_) instance_ = create(*info.getState());
            instance_->enqueue();
        } catch (const tensorpass::Error& error) {
            failure = error.what();
        }
    }

    /// OpenSceneGraph calls this with the context current, before it closes it.
    void releaseGLObjects(osg::State*) const override { instance_.reset(); }

    /// An exception must not pass through the renderer, so its message is stored here.
    mutable std::string failure;

private:
    tensorpass::Instance create(osg::State& state) const {
        const tensorpass::Context context(
            [](const char* name) { return reinterpret_cast<tp_gl_function>(osg::getGLExtensionFuncPtr(name)); });
        const tensorpass::Model model(context, path_.c_str());
        tensorpass::Instance instance(model);
        // A texture gets its GL name when it is first applied.
        state.applyTextureAttribute(0, upscaled_);
        instance.bind_texture(model.inputs().at(0).name, scene_->getTextureObject(state.getContextID())->id());
        instance.bind_texture(model.outputs().at(0).name, upscaled_->getTextureObject(state.getContextID())->id());
        instance.prepare();
        return instance;
    }

    std::string path_;
    osg::ref_ptr<osg::Texture> scene_;
    osg::ref_ptr<osg::Texture> upscaled_;
    mutable std::optional<tensorpass::Instance> instance_;
};

class Screenshot : public osg::Camera::DrawCallback {
public:
    void operator()(osg::RenderInfo&) const override {
        image->readPixels(0, 0, 2 * kScale * kWidth, kScale * kHeight, GL_RGB, GL_UNSIGNED_BYTE);
    }

    osg::ref_ptr<osg::Image> image = new osg::Image;
};

osg::ref_ptr<osg::Texture2D> make_texture(int scale) {
    osg::ref_ptr texture = new osg::Texture2D;
    texture->setTextureSize(scale * kWidth, scale * kHeight);
    texture->setInternalFormat(GL_RGBA8);
    texture->setSourceFormat(GL_RGBA);
    texture->setFilter(osg::Texture::MIN_FILTER, osg::Texture::NEAREST);
    texture->setFilter(osg::Texture::MAG_FILTER, osg::Texture::NEAREST);
    return texture;
}

osg::ref_ptr<osg::MatrixTransform> make_scene() {
    osg::ref_ptr scene = new osg::MatrixTransform;
    const auto add = [&](osg::Shape* shape, const osg::Vec4& colour) {
        osg::ref_ptr drawable = new osg::ShapeDrawable(shape);
        drawable->setColor(colour);
        scene->addChild(drawable);
    };
    add(new osg::Box({0, 0, -1}, 3.6F, 3.6F, 0.2F), {0.8F, 0.8F, 0.75F, 1});
    add(new osg::Box({-0.9F, -0.8F, -0.4F}, 1), {0.9F, 0.3F, 0.2F, 1});
    add(new osg::Sphere({0.9F, -0.6F, -0.3F}, 0.6F), {0.2F, 0.6F, 0.9F, 1});
    add(new osg::Cone({0, 0.9F, -0.35F}, 0.7F, 2.2F), {0.9F, 0.8F, 0.2F, 1});
    return scene;
}

osg::ref_ptr<osg::Camera> make_scene_camera(osg::Node* scene, osg::Texture* target) {
    osg::ref_ptr camera = new osg::Camera;
    camera->setReferenceFrame(osg::Camera::ABSOLUTE_RF);
    camera->setRenderOrder(osg::Camera::PRE_RENDER);
    camera->setRenderTargetImplementation(osg::Camera::FRAME_BUFFER_OBJECT);
    camera->attach(osg::Camera::COLOR_BUFFER, target);
    camera->setViewport(0, 0, kWidth, kHeight);
    camera->setClearColor({0.12F, 0.14F, 0.2F, 1});
    camera->setProjectionMatrixAsPerspective(40, double{kWidth} / kHeight, 1, 20);
    camera->setViewMatrixAsLookAt({0, -7, 3.5}, {0, 0, -0.3}, {0, 0, 1});
    camera->addChild(scene);
    return camera;
}

osg::ref_ptr<osg::Geometry> make_pane(float left, osg::Texture* texture) {
    osg::ref_ptr pane = osg::createTexturedQuadGeometry({left, 0, 0}, {1, 0, 0}, {0, 1, 0});
    pane->getOrCreateStateSet()->setTextureAttributeAndModes(0, texture);
    pane->getOrCreateStateSet()->setMode(GL_LIGHTING, osg::StateAttribute::OFF);
    return pane;
}

int fail(const std::string& message) {
    std::fprintf(stderr, "tensorpass-osg: %s\n", message.c_str());
    return 1;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 2 || argc > 3) {
        std::fprintf(stderr, "usage: tensorpass-osg upscaler_x2.tpass [SCREENSHOT.png]\n");
        return 2;
    }
    const osg::ref_ptr small = make_texture(1);
    const osg::ref_ptr large = make_texture(kScale);
    const osg::ref_ptr scene = make_scene();
    const osg::ref_ptr upscaler = new Upscaler(argv[1], small, large);
    const osg::ref_ptr camera = make_scene_camera(scene, small);
    camera->setFinalDrawCallback(upscaler);
    const osg::ref_ptr root = new osg::Group;
    root->addChild(camera);
    root->addChild(make_pane(0, small));
    root->addChild(make_pane(1, large));

    osgViewer::Viewer viewer;
    viewer.setThreadingModel(osgViewer::Viewer::SingleThreaded);
    viewer.setReleaseContextAtEndOfFrameHint(false);
    viewer.setUpViewInWindow(0, 0, 2 * kScale * kWidth, kScale * kHeight);
    viewer.getCamera()->setComputeNearFarMode(osg::Camera::DO_NOT_COMPUTE_NEAR_FAR);
    viewer.getCamera()->setProjectionMatrixAsOrtho2D(0, 2, 0, 1);
    viewer.getCamera()->setProjectionResizePolicy(osg::Camera::FIXED);
    viewer.getLight()->setAmbient({0.15F, 0.15F, 0.15F, 1});
    viewer.setSceneData(root);
    const osg::ref_ptr screenshot = new Screenshot;
    if (argc == 3) viewer.getCamera()->setFinalDrawCallback(screenshot);
    viewer.realize();
    if (!viewer.isRealized()) return fail("no window could be opened; run it on a display");

    for (unsigned frame = 1; !viewer.done(); ++frame) {
        scene->setMatrix(osg::Matrix::rotate(frame / 60.0, osg::Z_AXIS));
        viewer.frame();
        if (!upscaler->failure.empty()) return fail(upscaler->failure);
        if (argc == 3 && frame == kScreenshotFrame)
            return osgDB::writeImageFile(*screenshot->image, argv[2]) ? 0 : fail("the screenshot cannot be written");
    }
}

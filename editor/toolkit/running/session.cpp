#include "editor/toolkit/running/session.hpp"

#include <algorithm>
#include <thread>
#include "runtime/model/error.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

/// Each thread that compiles has a GL context, which takes memory.
constexpr unsigned kMostThreads = 8;

std::vector<std::string> names_of(const Model& model, const std::vector<TensorIndex>& tensors) {
    std::vector<std::string> names;
    for (const TensorIndex tensor : tensors) {
        const std::string& name = names.emplace_back(model.tensors[tensor].name);
        if (name.find('\0') != std::string::npos) {
            fail(Fault::Unsupported, "the name {} holds a zero byte, which the C API cannot pass; rename the tensor",
                 quote(name));
        }
    }
    return names;
}

int bind_helper(void* main, int current) {
    return static_cast<const HeadlessContext*>(main)->bind_sharing(current != 0) ? 1 : 0;
}

tensorpass::Context make_context(HeadlessContext& gl, const DeviceOptions& options) {
    const std::string tuning = options.tuning.empty() ? "" : std::string(as_text(read_file(options.tuning).span()));
    const std::string cache = to_utf8(options.cache);
    return tensorpass::Context(
        {.size = sizeof(tp_context_desc),
         .flags = options.minimal ? uint32_t{TP_CONTEXT_MINIMAL_DEVICE} : 0U,
         .gl_loader = HeadlessContext::loader,
         .user = &gl,
         .bind_shared_context = bind_helper,
         .cache_directory = cache.empty() ? nullptr : cache.c_str(),
         .tuning = options.tuning.empty() ? nullptr : tuning.c_str(),
         .helper_threads = std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads) - 1});
}

}  // namespace

Device::Device(const DeviceOptions& options)
    : gl({.device = options.name,
          .api = options.es ? HeadlessOptions::Api::Es : HeadlessOptions::Api::Either,
          .hears_resets = true}),
      context(make_context(gl, options)) {}

// The C++ standard fixes the engine's sequence but not a distribution's, so this uses no distribution.
Array seeded_array(ElementType type, const Shape& shape, std::mt19937& random) {
    const uint32_t mask = is_integer(type) && element_size(type) == 1 ? 255 : 1;
    std::vector<double> values(element_count(shape));
    for (double& value : values) {
        const auto bits = static_cast<uint32_t>(random());
        value = is_float(type) ? bits * 0x1p-32 : bits & mask;
    }
    return Array::from_doubles(type, shape, values);
}

std::vector<Array> seeded_inputs(const Model& model, const std::vector<Shape>& shapes) {
    std::mt19937 random;
    std::vector<Array> inputs;
    inputs.reserve(shapes.size());
    for (size_t i = 0; i < shapes.size(); ++i)
        inputs.push_back(seeded_array(model.tensors[model.main().inputs[i]].type, shapes[i], random));
    return inputs;
}

Array read_output(tensorpass::Instance& instance, const std::string& output) {
    const tp_tensor_info info = instance.tensor(output.c_str());
    std::vector<std::byte> bytes(info.bytes);
    const tp_result result = instance.read(output.c_str(), info.type, bytes.data(), bytes.size());
    bytes.resize(result.bytes);
    return {static_cast<ElementType>(info.type), Shape(result.dims, result.dims + result.rank),
            Bytes(std::move(bytes))};
}

std::vector<std::string> variant_names(const tensorpass::Context& context, tp_kernel_set kernel_set) {
    std::vector<std::string> names;
    for (const char* name = nullptr;; names.emplace_back(name)) {
        tensorpass::call(tp_inspect_variant, context.handle(), kernel_set, static_cast<uint32_t>(names.size()), &name);
        if (name == nullptr) return names;
    }
}

tensorpass::Model load_in(const tensorpass::Context& context, const ModelFile& file) {
    if (file.path.empty()) return {context, file.asset.data(), file.asset.size()};
    return {context, to_utf8(file.path)};
}

void configure(tp_instance instance, const PlanOptions& options) {
    std::vector<const char*> pinned(options.pinned.size());
    std::ranges::transform(options.pinned, pinned.begin(), &std::string::c_str);
    const tp_inspect_options inspect{sizeof(tp_inspect_options),
                                     options.disabled,
                                     options.kernel_set,
                                     pinned.data(),
                                     static_cast<uint32_t>(pinned.size()),
                                     options.variant.empty() ? nullptr : options.variant.c_str()};
    tensorpass::call(tp_inspect_configure, instance, &inspect);
    tensorpass::call(tp_instance_set_memory_limit, instance, options.memory_limit);
}

Session::Session(const tensorpass::Context& context, const ModelFile& file, const PlanOptions& options)
    : inputs_(names_of(file.model, file.model.main().inputs)),
      outputs_(names_of(file.model, file.model.main().outputs)),
      instance_(load_in(context, file)) {
    outputs_.insert(outputs_.end(), options.pinned.begin(), options.pinned.end());
    configure(instance_.handle(), options);
}

void Session::set_shapes(const std::vector<Shape>& shapes) {
    for (size_t i = 0; i < inputs_.size(); ++i) instance_.set_shape(inputs_[i].c_str(), shapes.at(i));
}

void Session::write(const std::vector<Array>& inputs) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
        const Array& input = inputs.at(i);
        instance_.set_shape(inputs_[i].c_str(), input.shape);
        instance_.write(inputs_[i].c_str(), static_cast<tp_type>(input.type), input.bytes.data(), input.bytes.size());
    }
}

std::vector<Array> Session::run(const std::vector<Array>& inputs) {
    write(inputs);
    return run();
}

std::vector<Array> Session::run() {
    enqueue();
    std::vector<Array> outputs;
    outputs.reserve(outputs_.size());
    for (const std::string& output : outputs_) outputs.push_back(read_output(instance_, output));
    return outputs;
}

std::string Session::report(uint32_t flags) {
    std::string text;
    const auto sink = [](void* user, const char* report) { *static_cast<std::string*>(user) = report; };
    tensorpass::call(tp_inspect_report, instance_.handle(), flags, +sink, &text);
    return text;
}

}  // namespace tp::toolkit

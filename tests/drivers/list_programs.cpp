// Plans models through the plugin, as `tensorpass plan --json --glsl` does, and prints each plan as a line of JSON. It
// takes many models and variants at once, because starting a driver takes longer than planning a small model.
//
// usage: list_programs plan|run VARIANT MODEL...
//
// A MODEL is a file, or a case's folder, which is planned for the shapes of each of its data sets. VARIANT is a name,
// "default" or "all". With `run`, each plan is also run. Its line then lists the programs that only the run compiled,
// which are those of the later segments.
#include <glad/gl.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <span>

#include "editor/importer/arrays/test_case.hpp"
#include "editor/toolkit/program/json.hpp"
#include "editor/toolkit/running/session.hpp"

namespace tp {
namespace {

using toolkit::Json;

std::set<std::string> compiled_sources;

void GLAD_API_PTR record_source(GLuint shader, GLsizei count, const GLchar* const* texts, const GLint* lengths) {
    compiled_sources.insert(texts[0]);
    reinterpret_cast<PFNGLSHADERSOURCEPROC>(HeadlessContext::loader("glShaderSource"))(shader, count, texts, lengths);
}

void (*recording_loader(const char* name))() {
    return std::string_view(name) == "glShaderSource" ? reinterpret_cast<void (*)()>(record_source)
                                                      : HeadlessContext::loader(name);
}

tensorpass::Context make_context() {
    return tensorpass::Context({.size = sizeof(tp_context_desc), .gl_loader = recording_loader});
}

/// Returns the variants that `wanted` stands for on this driver. The default one has an empty name.
std::vector<std::string> variants(const std::string& wanted) {
    if (wanted != "all") return {wanted == "default" ? "" : wanted};
    const tensorpass::Context context = make_context();
    std::vector<std::string> names{""};
    for (const char* name = nullptr;; names.emplace_back(name)) {
        tensorpass::call(tp_inspect_variant, context.handle(), TP_KERNELS_DEFAULT,
                         static_cast<uint32_t>(names.size() - 1), &name);
        if (name == nullptr) return names;
    }
}

/// Returns true if a tensor is float64, or an operator is told to make one.
bool has_float64(const Model& model) {
    const auto asks = [](const Operator& op) {
        const AttributeValue float64 = static_cast<int64_t>(ElementType::Float64);
        return std::ranges::any_of(op.attributes, [&](const Attribute& attribute) {
            const std::string& name = attribute.name;
            return attribute.value == float64 &&
                   (name == "to" || name.ends_with("type") || name.ends_with("precision"));
        });
    };
    return std::ranges::count(model.tensors, ElementType::Float64, &Tensor::type) > 0 ||
           std::ranges::any_of(model.graphs,
                               [&](const Graph& graph) { return std::ranges::any_of(graph.operators, asks); });
}

std::vector<std::vector<Array>> input_sets(const std::filesystem::path& path, const Model& model) {
    if (!is_directory(path)) return {toolkit::seeded_inputs(model, toolkit::settle_shapes(model).shapes)};
    std::vector<std::vector<Array>> sets;
    for (importer::DataSet& set : importer::load_case(path).data_sets) sets.push_back(std::move(set.inputs));
    return sets;
}

Json describe(const toolkit::ModelFile& file, const std::vector<Array>& inputs, const std::string& variant, bool run) {
    // A new context holds no programs, so a run has to compile all that it needs.
    const tensorpass::Context context = make_context();
    toolkit::Session session(context, file, {.variant = variant});
    session.write(inputs);
    Json plan = Json::parse(session.report(TP_REPORT_JSON | TP_REPORT_GLSL));
    plan["float64"] = has_float64(file.model);
    if (run) {
        compiled_sources.clear();
        session.run(inputs);
        for (const Json& source : plan["glsl"]) compiled_sources.erase(source.get<std::string>());
        plan["later_glsl"] = compiled_sources;
    }
    return plan;
}

void print_line(const Json& json) {
    fmt::print("{}\n", json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void list(bool run, const std::string& variant, std::span<char*> models) {
    const HeadlessContext gl;
    const auto text = [](GLenum name) {
        return reinterpret_cast<const char*>(
            reinterpret_cast<PFNGLGETSTRINGPROC>(HeadlessContext::loader("glGetString"))(name));
    };
    print_line({{"vendor", text(GL_VENDOR)}, {"renderer", text(GL_RENDERER)}});
    const std::vector<std::string> names = variants(variant);
    for (const char* model : models) {
        const std::filesystem::path path = model;
        try {
            const toolkit::ModelFile file = toolkit::load_model(is_directory(path) ? path / "model.onnx" : path);
            for (const std::vector<Array>& inputs : input_sets(path, file.model)) {
                for (const std::string& name : names)
                    print_line({{"model", model}, {"variant", name}, {"plan", describe(file, inputs, name, run)}});
            }
        } catch (const std::exception& error) {
            print_line({{"model", model}, {"error", error.what()}});
        }
    }
}

}  // namespace
}  // namespace tp

int main(int count, char** words) try {
    if (count < 3) throw std::invalid_argument("give `plan` or `run`, a variant and the models");
    tp::list(std::string_view(words[1]) == "run", words[2], std::span(words, count).subspan(3));
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "list_programs: %s\n", error.what());
    return 1;
}

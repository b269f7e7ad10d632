#include "runtime/execute/preparation.hpp"

#include "runtime/compile/compile.hpp"

namespace tp::execute {
namespace {

void make_plan(Preparation& self, Context& context, bool pack) {
    self.plan = self.source->find_plan(self.model, self.request);
    if (!self.plan) {
        self.plan = std::make_shared<const compile::Plan>(compile::compile(*self.model, self.request));
        self.source->share_plan(self.model, self.plan);
    }
    for (const compile::Weights& weights : self.plan->weights) {
        const bool wanted = pack && !self.abandoned && !context.memory().holds(weights);
        self.packed.push_back(wanted ? kernels::pack(weights.values, weights.placement) : Bytes());
    }
}

std::vector<graph::TextureKind> textures_by_resource(const Preparation& self) {
    std::vector<graph::TextureKind> kinds(self.plan->graph.resources.size());
    const size_t ports = self.plan->stop ? self.plan->inputs.size() : self.textures.size();
    for (size_t port = 0; port < ports; ++port) {
        for (size_t i = 0; i < self.textures[port].size(); ++i) {
            if (const auto& resource = self.plan->port(port).textures[i].texture)
                kinds[*resource] = self.textures[port][i];
        }
    }
    return kinds;
}

void compile_programs(Preparation& self, Context& context) {
    context.enter_shared_context();
    const graph::Graph& graph = self.plan->graph;
    const std::vector<graph::TextureKind> textures = textures_by_resource(self);
    for (const graph::Pass& pass : graph.passes) {
        if (self.abandoned) return;
        const std::string& source = graph.programs[pass.program];
        std::shared_ptr<const gl::Program> program = context.programs().find(source);
        if (!program) {
            program = context.programs().build(source, pass.label);
            graph::warm_up_alone(context.gl(), pass, *program, textures);
            context.programs().add(source, program);
        }
        self.programs.push_back(std::move(program));
    }
}

}  // namespace

void Preparation::note_textures(std::span<const Binding> bindings) {
    for (const Binding& binding : bindings) {
        std::vector<graph::TextureKind>& kinds = textures.emplace_back();
        for (const TextureBinding& texture : binding.textures)
            kinds.push_back({texture.level.format->id, texture.width, texture.height});
    }
}

void Preparation::run(Context& context, bool background) noexcept {
    if (abandoned) return;
    try {
        make_plan(*this, context, background);
    } catch (...) {
        plan_failure = std::current_exception();
    }
    if (!plan_failure && background && context.mode() == PrepareMode::SharedContext) {
        stage = Stage::Compiling;
        try {
            compile_programs(*this, context);
        } catch (...) {
            compile_failure = std::current_exception();
        }
    }
    stage = Stage::Done;
}

}  // namespace tp::execute

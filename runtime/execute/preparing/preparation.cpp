#include "runtime/execute/preparing/preparation.hpp"

#include <algorithm>
#include "runtime/compile/compile.hpp"
#include "runtime/execute/preparing/program_supply.hpp"

namespace tp::execute {
namespace {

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

void make_plan(Preparation& self, Context& context, bool pack) {
    self.plan = self.source->find_plan(self.model, self.request);
    if (!self.plan) {
        self.plan = std::make_shared<const compile::Plan>(compile::compile(*self.model, self.request));
        self.source->share_plan(self.model, self.plan);
    }
    const auto is_missing = [&](const std::string& source) { return !context.programs().find(source); };
    if (!context.helpers().empty() && std::ranges::count_if(self.plan->graph.programs, is_missing) > 1) {
        self.shared_programs = std::make_shared<SharedPrograms>(self.plan, textures_by_resource(self));
        context.helpers().start(self.shared_programs);
    }
    for (const compile::Weights& weights : self.plan->weights) {
        const bool wanted = pack && !self.abandoned && !context.memory().holds(weights);
        self.packed.push_back(wanted ? weights.pack() : Bytes());
    }
}

void compile_programs(Preparation& self, Context& context) {
    context.enter_shared_context();
    const graph::Graph& graph = self.plan->graph;
    const std::vector<graph::TextureKind> textures = textures_by_resource(self);
    ProgramSupply supply(context.programs(), graph, self.shared_programs);
    while (!self.abandoned && supply.start_next()) {
    }
    for (; !supply.done(); supply.pop()) {
        if (self.abandoned) return;
        const graph::Pass& pass = graph.passes[supply.next()];
        const std::string& source = graph.programs[pass.program];
        std::shared_ptr<const gl::Program> program = context.programs().find(source);
        if (!program) {
            program = supply.build(pass);
            graph::warm_up_alone(context.driver(), pass, *program, textures);
            context.programs().add(source, program);
        }
        self.programs.push_back(std::move(program));
    }
}

void note_textures(Preparation& self, std::span<const Binding> bindings) {
    for (const Binding& binding : bindings) {
        std::vector<graph::TextureKind>& kinds = self.textures.emplace_back();
        for (const TextureBinding& texture : binding.textures)
            kinds.push_back({texture.level.format->id, texture.width, texture.height});
    }
}

void run(Preparation& self, Context& context, bool background) noexcept {
    if (self.abandoned) return;
    try {
        make_plan(self, context, background);
    } catch (...) {
        self.plan_failure = std::current_exception();
    }
    if (!self.plan_failure && background && context.mode() == PrepareMode::SharedContext) {
        self.stage = Preparation::Stage::Compiling;
        try {
            compile_programs(self, context);
        } catch (...) {
            self.compile_failure = std::current_exception();
        }
    }
    self.stage = Preparation::Stage::Done;
}

}  // namespace

std::shared_ptr<Preparation> Preparation::start(Context& context, bool block, std::shared_ptr<ModelSource> source,
                                                std::shared_ptr<const Model> model, compile::Request request,
                                                std::span<const Binding> bindings,
                                                std::span<const Binding> more_bindings) {
    // NOLINTNEXTLINE(modernize-make-shared): Clang 14 cannot initialise an aggregate with parentheses.
    std::shared_ptr<Preparation> self(new Preparation{std::move(source), std::move(model), std::move(request)});
    for (compile::InputRequest& input : self->request.inputs) {
        if (std::optional<Array>& values = input.tensor.values; values && !self->request.start.resumes)
            values->bytes = Bytes::copy_of(values->bytes.data(), values->bytes.size());
    }
    note_textures(*self, bindings);
    note_textures(*self, more_bindings);
    if (block) {
        run(*self, context, false);
    } else {
        context.post([self, &context] { run(*self, context, true); });
    }
    return self;
}

}  // namespace tp::execute

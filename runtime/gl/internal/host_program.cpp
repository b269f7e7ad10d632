#include "runtime/gl/internal/host_program.hpp"

#include <algorithm>

#include "runtime/gl/internal/api.hpp"

namespace tp::gl {
namespace {

constexpr std::array<GLenum, 6> kStages{GL_VERTEX_SHADER,   GL_TESS_CONTROL_SHADER, GL_TESS_EVALUATION_SHADER,
                                        GL_GEOMETRY_SHADER, GL_FRAGMENT_SHADER,     GL_COMPUTE_SHADER};

}  // namespace

HostProgram::HostProgram(const Api& gl)
    : gl_(gl),
      program_(gl.integer(GL_CURRENT_PROGRAM)),
      paused_feedback_(gl.integer(GL_TRANSFORM_FEEDBACK_ACTIVE) != 0 && gl.integer(GL_TRANSFORM_FEEDBACK_PAUSED) == 0) {
    if (!gl_.es) save_subroutines();
    if (paused_feedback_) gl_.PauseTransformFeedback();
}

HostProgram::~HostProgram() {
    gl_.UseProgram(program_);
    for (size_t i = 0; i < kStages.size(); ++i) {
        if (stages_[i].count > 0) gl_.UniformSubroutinesuiv(kStages[i], stages_[i].count, stages_[i].selected.data());
    }
    if (paused_feedback_) gl_.ResumeTransformFeedback();
}

void HostProgram::save_subroutines() {
    // With no current program, each stage takes its program from the bound pipeline.
    const GLuint pipeline = program_ == 0 ? gl_.integer(GL_PROGRAM_PIPELINE_BINDING) : 0;
    for (size_t i = 0; i < kStages.size(); ++i) {
        auto program = static_cast<GLint>(program_);
        if (pipeline != 0) gl_.GetProgramPipelineiv(pipeline, kStages[i], &program);
        // Asking for the locations is an error where the program lacks the stage, so the uniforms are counted first.
        GLint uniforms = 0;
        if (program != 0) gl_.GetProgramStageiv(program, kStages[i], GL_ACTIVE_SUBROUTINE_UNIFORMS, &uniforms);
        if (uniforms == 0) continue;
        Subroutines& stage = stages_[i];
        gl_.GetProgramStageiv(program, kStages[i], GL_ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS, &stage.count);
        stage.count = std::min(stage.count, static_cast<GLsizei>(stage.selected.size()));
        std::fill_n(stage.selected.begin(), stage.count, 0);
        for (GLint location = 0; location < stage.count; ++location)
            gl_.GetUniformSubroutineuiv(kStages[i], location, &stage.selected[location]);
    }
}

}  // namespace tp::gl

#pragma once

#include <limits>
#include <map>
#include <memory>
#include <span>

#include "runtime/graph/graph.hpp"
#include "runtime/graph/queue.hpp"

namespace tp::graph {

/// How far a run has come. It is all the state that a paused run has, besides the contents of its resources.
struct Cursor {
    size_t pass = 0;
    size_t band = 0;
    /// Items of the band that are done.
    int64_t done = 0;
    /// The barriers of passes that had no items, which the next dispatch must issue for them.
    gl::Barriers owed = 0;
    /// The iterations of the present loop that are done.
    int64_t iteration = 0;
};

/// Issues a baked graph's GL commands. Running allocates nothing.
class Runner {
public:
    /// The graph must outlive the runner.
    Runner(const gl::Driver& driver, const Graph& graph, int64_t max_workgroups);

    void set_program(size_t index, std::shared_ptr<const gl::Program> program) {
        programs_[index] = std::move(program);
    }

    bool has_program(size_t index) const { return programs_[index] != nullptr; }

    /// The sizes of the passes in the next run. They must not change while one is paused.
    Dispatches& dispatches() { return dispatches_; }

    void attach(ResourceId resource, const Attachment& attachment) { attachments_[resource] = attachment; }
    void attach_arena(size_t arena, const Attachment& attachment) { arenas_[arena] = attachment; }
    Attachment locate(ResourceId id) const;

    /// The cursor at the first pass that has any items.
    Cursor start() const { return from({}); }
    bool finished(const Cursor& cursor) const { return cursor.pass == graph_.passes.size(); }

    /// The item that a pass stops before.
    int64_t end_of(const Pass& pass) const;
    /// How many times a pass runs, which is once unless it is in a loop.
    int64_t iterations_of(const Pass& pass) const;
    /// The most items that the next step could take.
    int64_t items_ahead(const Cursor& cursor) const;

    /// Issues one dispatch of `at_most` items or fewer, after any barrier that it needs, and moves the cursor past it.
    void step(Queue& queue, Cursor& cursor, int64_t at_most = std::numeric_limits<int64_t>::max());

    /// Dispatches a pass over no items. Drivers finish compiling at a program's first dispatch, for the bindings it
    /// has.
    void warm_up(Queue& queue, size_t index);

private:
    /// A buffer texture, and the place that it shows now.
    struct View {
        gl::BufferTexture texture;
        Attachment target;
    };

    /// The cursor at the first pass with items, from that of this cursor on.
    Cursor from(Cursor cursor) const;
    tp::dispatch::Launch launch_of(const Pass& pass) const;
    void bind(Queue& queue, const Use& use, const Window& window);
    void dispatch(Queue& queue, const Pass& pass, gl::Barriers barriers, const Band& band, int64_t first, int64_t end);

    const Graph& graph_;
    std::vector<std::shared_ptr<const gl::Program>> programs_;
    int64_t max_workgroups_;
    Dispatches dispatches_;
    gl::Sampler sampler_;
    gl::Sampler mipmap_sampler_;
    std::vector<Attachment> arenas_;
    /// Where each imported resource is.
    std::vector<Attachment> attachments_;
    /// There is one for each resource and each format that it is read in.
    std::map<std::pair<ResourceId, uint32_t>, View> views_;
};

/// What a texture is like. Drivers may compile a program differently for each.
struct TextureKind {
    gl::FormatId format = gl::format_for(gl::PixelOrder::Rgba).id;
    int width = 1;
    int height = 1;
};

/// Does what Runner::warm_up does, but on any context, and with stand-ins for the pass's resources. `textures` has an
/// entry for each resource of the pass's graph.
void warm_up_alone(const gl::Driver& driver, const Pass& pass, const gl::Program& program,
                   const std::vector<TextureKind>& textures);

}  // namespace tp::graph

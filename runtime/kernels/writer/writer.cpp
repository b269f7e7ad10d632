#include "runtime/kernels/writer/writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <span>
#include <stdexcept>

#include "runtime/model/error.hpp"

namespace tp::kernels {
namespace {

using ir::Expr;
using ir::Index;
using ir::Op;

constexpr size_t kLongestInlineText = 100;
/// The leaves that add_variables() gives are numbered from here, past any parameter.
constexpr int64_t kFirstVariable = 1000;

bool is_storage(Access access) {
    return access == Access::StorageRead || access == Access::StorageWrite;
}

/// Returns an identifier for the range of binding slots that this kind of access uses, and how many slots a shader
/// may use in that range.
std::pair<int, int> slot_range(Access access, const Limits& limits = {}) {
    if (is_storage(access)) return {0, limits.storage_blocks};
    if (access == Access::Image) return {1, 4};
    return access == Access::Uniform ? std::pair{2, 12} : std::pair{3, 16};
}

void require_type(const Limits& limits, ElementType type) {
    if (limits.es && type == ElementType::Float64)
        fail(Fault::Unsupported, "it needs float64, which OpenGL ES does not have; compute it in float32");
}

bool is_literal(const Expr& expr, int64_t value) {
    const auto known = ir::literal_value(expr);
    return known && known->integer == value;
}

/// Whether the addresses that an index gives change with the lengths, other than by ending sooner.
bool moves_with_lengths(const Expr& index) {
    return index->follows_lengths && std::ranges::any_of(ir::post_order({index}), [](const Expr& node) {
               return !node->number.is_fixed() || (node->op == Op::Linear && !node->constants.is_fixed()) ||
                      (node->op == Op::Clamp && !node->constants[0].is_fixed());
           });
}

/// Calls the library to read a texture. `args` are the column, the row, and for a batch the picture's number.
std::string texel_text(const TextureAccess& access, size_t binding, const std::vector<std::string>& args) {
    std::string view = fmt::format("view{}", binding);
    if (access.batch && access.array) view = fmt::format("tp_in_layer({}, {})", view, args[2]);
    if (access.row_transforms) view = fmt::format("TP_PLACED({}, tensor{}, {})", view, binding + 2, args[2]);
    const char* function = access.area ? "average" : access.resampled ? "resample" : "texel";
    return fmt::format("tp_{}(tensor{}, {}, ivec2({}, {}), {})", function, binding, view, args[0], args[1],
                       static_cast<int>(access.decoding));
}

}  // namespace

bool is_vec4(const std::vector<StoredElement>& elements) {
    int64_t lane = 0;
    return elements.size() == 4 && std::ranges::all_of(elements, [&](const StoredElement& element) {
               return is_literal((element.position - elements[0].position / 4 * 4).expr(), lane++);
           });
}

ir::Coords Accessor::variables() const {
    Sizes extents;
    for (const Parameter& parameter : parameters) extents.push_back(parameter.extent);
    return ir::coordinates(extents);
}

Expr Accessor::lane(int lane, ElementType type) const {
    return ir::variable(std::ssize(parameters) + lane, type);
}

void Writer::define(const std::string& name, int64_t value) {
    constants_[name] = value;
    define_text(name, glsl::literal(ElementType::Int32, {value}));
}

void Writer::define_text(const std::string& name, const std::string& text) {
    defines_ += fmt::format("#define {} {}\n", name, text);
}

void Writer::define_divisor(const std::string& name, const Size& value) {
    define_extent(name, value);
    defines_ += fmt::format("#define OVER_{}(n) ({})\n", name, uniforms_.quotient("n", value));
}

void Writer::define_workspace(ir::ValueId result) {
    has_workspace_ = true;
    define_text("WORKSPACE",
                fmt::format("tensor{}", bind(result, smallest_unit(target_.program.value(result).type), true)));
}

std::vector<Expr> Writer::add_variables(const std::string& name, ElementType type, int64_t length) {
    require_type(target_.device.limits, type);
    sections_.back().text += fmt::format("\n{} {}[{}];\n", glsl::type(type), name, length);
    std::vector<Expr> leaves;
    for (int64_t i = 0; i < length; ++i) {
        leaves.push_back(ir::variable(kFirstVariable + std::ssize(variables_), type));
        variables_.push_back(fmt::format("{}[{}]", name, i));
    }
    return leaves;
}

void Writer::add_copy(const char* file, size_t number) {
    sections_.back().file = file;
    sections_.back().copy = number;
    sections_.emplace_back();
}

void Writer::use_float_library() {
    libraries_ |= glsl::libraries_for(unary(Op::Exp, ir::variable(0, ElementType::Float32)));
}

int64_t Writer::resident_bytes(ir::ValueId id) const {
    const Placement& placement = target_.placements[id];
    const int64_t bytes = bytes_to_bind(target_.program.value(id), placement);
    return placement.span == Span::Whole ? bytes : std::min(bytes, target_.device.limits.block_bytes);
}

bool Writer::reads_by_texture(ir::ValueId id, glsl::Unit unit) const {
    return target_.device.tuning.texture_reads &&
           resident_bytes(id) / unit.bytes() <= target_.device.limits.buffer_texels;
}

size_t Writer::bind(ir::ValueId id, glsl::Unit unit, bool writes, std::optional<glsl::Unit> fetched) {
    const glsl::Unit seen = fetched.value_or(unit);
    const Placement& placement = target_.placements[id];
    const Limits& limits = target_.device.limits;
    const int64_t bytes = bytes_to_bind(target_.program.value(id), placement);
    const bool in_ring = placement.span != Span::Whole;

    Access access = writes ? Access::StorageWrite : Access::StorageRead;
    if (placement.storage == Storage::Texture) {
        access = writes ? Access::Image : placement.texture.array ? Access::TextureArray : Access::Texture;
    } else if (!writes && reads_by_texture(id, unit)) {
        access = Access::BufferTexture;
    }
    const bool windowed = is_storage(access) && resident_bytes(id) > limits.block_bytes;
    for (size_t i = 0; i < bound_.size(); ++i) {
        const bool same = bound_[i].binding.value == id && bound_[i].unit.is_float() == seen.is_float();
        if (same && (writes || !windowed || !window_per_load_)) return i;
    }
    const auto next_slot = [&](Access kind) {
        return static_cast<int>(
            std::ranges::count(bound_, slot_range(kind), [](const Bound& b) { return slot_range(b.binding.access); }));
    };
    Footprint footprint{bytes, unit.bytes()};
    if (windowed) {
        footprint.base_uniform = uniforms_.add(0);
    } else if (in_ring) {
        footprint.ring_uniform = uniforms_.add(0);
        uniforms_.add(0);
    }
    const size_t index = bound_.size();
    bound_.push_back({{id, access, next_slot(access), unit.bytes() / 4, seen.is_float()}, seen, footprint});
    if (placement.storage == Storage::Texture) {
        bound_.push_back({{id, Access::Uniform, next_slot(Access::Uniform)}, unit, {kViewBytes}});
        if (placement.texture.row_transforms) {
            bound_.push_back({{id, Access::StorageRead, next_slot(Access::StorageRead), 1},
                              {ElementType::Float32, 1},
                              {view_bytes(target_.program.value(id), placement.texture), sizeof(float)}});
        }
        uses_textures_ = true;
    }
    return index;
}

void Writer::note_footprint(const Body& body, size_t binding, const Expr& unit) {
    Footprint& footprint = bound_[binding].footprint;
    if (footprint.base_uniform < 0 && footprint.ring_uniform < 0 && !target_.track_footprints) return;
    ir::Coords reach;
    for (const Parameter& parameter : body.accessor.parameters) {
        const Index any = ir::coordinate(static_cast<int64_t>(reach.size()) + 100, parameter.extent);
        reach.push_back(parameter.reach ? clamp(*parameter.reach, 0, parameter.extent.capacity() - 1) : any);
    }
    bound_[binding].touched.emplace_back(ir::rewrite(unit, [&](const Expr& leaf) -> std::optional<Expr> {
        if (leaf->op != Op::Coordinate || leaf->immediate.integer >= std::ssize(reach)) return std::nullopt;
        return reach[leaf->immediate.integer].expr();
    }));
    footprint.follows_lengths |= moves_with_lengths(bound_[binding].touched.back().expr());
}

std::string Writer::address(const Body& body, size_t binding, const Expr& unit, const std::string& text) {
    note_footprint(body, binding, unit);
    const int base = bound_[binding].footprint.base_uniform;
    const int ring = bound_[binding].footprint.ring_uniform;
    const std::string place =
        ring >= 0   ? fmt::format("tp_in_ring({} - {}, {})", text, Uniforms::name(ring), Uniforms::name(ring + 1))
        : base >= 0 ? fmt::format("{} - {}", text, Uniforms::name(base))
                    : text;
    if (bound_[binding].binding.access == Access::BufferTexture) {
        return fmt::format("{}(texelFetch(tensor{}, {}))", bound_[binding].unit.type(), binding, place);
    }
    return fmt::format("tensor{}[{}]", binding, place);
}

std::string Writer::declaration(size_t binding) const {
    const Bound& bound = bound_[binding];
    const int slot = bound.binding.slot;
    switch (bound.binding.access) {
        case Access::Texture: return fmt::format("layout(binding = {}) uniform sampler2D tensor{};\n", slot, binding);
        case Access::TextureArray:
            return fmt::format("layout(binding = {}) uniform sampler2DArray tensor{};\n", slot, binding);
        case Access::Uniform:
            if (target_.placements[bound.binding.value].storage != Storage::Texture) {
                return fmt::format("layout(binding = {0}, std140) uniform Count{1} {{ ivec4 count{1}; }};\n", slot,
                                   binding + uniforms_.counts().size() - bound_.size());
            }
            return fmt::format("layout(binding = {0}, std140) uniform View{1} {{ TextureView view{1}; }};\n", slot,
                               binding - 1);
        case Access::Image:
            return fmt::format("layout(binding = {}, {}) writeonly restrict uniform image2D tensor{};\n", slot,
                               target_.placements[bound.binding.value].texture.image_qualifier, binding);
        case Access::BufferTexture:
            return fmt::format("layout(binding = {}) uniform {}samplerBuffer tensor{};\n", slot,
                               bound.unit.is_float() ? "" : "u", binding);
        default:
            if (has_workspace_ && bound.binding.access == Access::StorageWrite) {
                return fmt::format("layout(binding = {0}, std430) restrict buffer Block{1} {{ {2} tensor{1}[]; }};\n",
                                   slot, binding, bound.unit.is_float() ? "float" : "int");
            }
            return fmt::format("layout(binding = {0}, std430) {1} restrict buffer Block{2} {{ {3} tensor{2}[]; }};\n",
                               slot, bound.binding.access == Access::StorageRead ? "readonly" : "writeonly", binding,
                               bound.unit.type());
    }
}

std::string Writer::temporary(Body& body, const char* type, const std::string& text, bool precise) {
    std::string name = fmt::format("t{}", body.temporaries++);
    body.text += fmt::format("    {}{} {} = {};\n", precise ? "precise " : "", type, name, text);
    return name;
}

std::string Writer::load_text(Body& body, const Expr& node, const std::vector<std::string>& args) {
    const auto id = static_cast<ir::ValueId>(node->immediate.integer);
    const glsl::Unit unit = largest_unit(target_, id);
    // An RGBA16F buffer texture converts to float32 as it fetches, in half the time that the shader would take.
    const bool unpacks =
        body.accessor.hot && unit.element == ElementType::Float16 && unit.count == 4 && reads_by_texture(id, unit);
    const glsl::Unit seen = unpacks ? glsl::Unit{} : unit;
    std::string& loaded = body.units[unit_key(node)];
    if (loaded.empty()) {
        const size_t binding = bind(id, unit, false, seen);
        const Placement& placement = target_.placements[id];
        loaded = temporary(body, seen.type(),
                           placement.storage != Storage::Texture ? address(body, binding, node->args[0], args[0])
                                                                 : texel_text(placement.texture, binding, args));
    }
    return seen.extract(loaded, args.back(), body.accessor.hot);
}

std::string Writer::index_text(const Expr& node, const std::vector<std::string>& args) {
    if (node->op == Op::AtLeast) return fmt::format("({} >= {})", args[0], uniforms_.size(node->number));
    if (node->op == Op::Clamp) {
        const std::string low = uniforms_.size(node->constants[0]);
        return fmt::format("clamp({}, {}, {})", args[0], low, uniforms_.size(node->constants[1]));
    }
    if (node->op == Op::Linear) {
        std::vector<std::string> terms = args;
        for (size_t i = 0; i < terms.size(); ++i) {
            if (!node->constants[i].is(1)) terms[i] += " * " + uniforms_.size(node->constants[i]);
        }
        if (!node->number.is(0)) terms.push_back(uniforms_.size(node->number));
        return fmt::format("({})", fmt::join(terms, " + "));
    }
    if (node->args[0]->high.length() > INT32_MAX)
        fail(Fault::Unsupported, "its indices need more than 32 bits; use a smaller input");
    return node->op == Op::FloorDiv ? uniforms_.quotient(args[0], node->number)
                                    : uniforms_.remainder(args[0], node->number);
}

std::string Writer::parameter_text(const Expr& node) {
    const bool is_real = node.type() == ElementType::Float32;
    if ((!is_real && node.type() != ElementType::Int32) || uniforms_.is_full())
        return glsl::literal(node.type(), node->immediate);
    const auto [entry, added] = parameters_.try_emplace(node.key());
    if (added) {
        entry->second = uniforms_.add(is_real ? std::bit_cast<int32_t>(static_cast<float>(node->immediate.real))
                                              : static_cast<int32_t>(node->immediate.integer));
    }
    return is_real ? fmt::format("intBitsToFloat({})", Uniforms::name(entry->second)) : Uniforms::name(entry->second);
}

std::string Writer::node_text(Body& body, const Expr& node, const std::vector<std::string>& args) {
    const Limits& limits = target_.device.limits;
    require_type(limits, node.type());
    libraries_ |= glsl::libraries_for(node);
    if (node->op == Op::Literal) return glsl::literal(node.type(), node->immediate);
    if (node->op == Op::Parameter) return parameter_text(node);
    if (node->op == Op::Length) return uniforms_.size(node->number);
    if (node->op == Op::Coordinate) {
        if (node->immediate.integer >= kFirstVariable) return variables_[node->immediate.integer - kFirstVariable];
        const std::vector<Parameter>& parameters = body.accessor.parameters;
        const auto which = static_cast<size_t>(node->immediate.integer);
        return which < parameters.size() ? parameters[which].name : fmt::format("lanes[{}]", which - parameters.size());
    }
    if (node->op == Op::Load) return load_text(body, node, args);
    if (node->op < Op::Cast) return index_text(node, args);
    if (limits.has_precise || !glsl::needs_precise(node)) return glsl::operation(node, args);
    // A compiler that saw one value on both sides would take x - x for 0, even if x is NaN.
    if (args.size() == 2 && args[0] == args[1])
        return "TP_KEEP" + glsl::operation(node, {"TP_KEEP(" + args[0] + ")", args[1]});
    return "TP_KEEP" + glsl::operation(node, args);
}

std::vector<std::string> Writer::emit(Body& body, const std::vector<Expr>& values) {
    std::vector<Expr> roots;
    roots.reserve(values.size());
    for (const Expr& value : values) roots.push_back(to_physical(target_, value));
    const std::vector<Expr> nodes = ir::post_order(roots);
    // A node that is used more than once gets a variable, so counting a node twice forces one. The last of a run of
    // float operators is forced into a variable, because `precise` does not apply through a call or a condition.
    std::unordered_map<uint64_t, int> uses;
    for (const Expr& root : roots) uses[root.key()] += glsl::needs_precise(root) ? 2 : 1;
    for (const Expr& node : nodes) {
        // The arms of ?: are computed beforehand, or the compiler would make branches of them.
        const bool repeats = node->op == Op::FloorMod || node->op == Op::Select;
        for (const Expr& arg : node->args) {
            const bool ends_run = glsl::needs_precise(arg) && !glsl::needs_precise(node);
            uses[arg.key()] += repeats || ends_run ? 2 : 1;
        }
    }
    std::unordered_map<uint64_t, std::string> texts;
    for (const Expr& node : nodes) {
        std::vector<std::string> args;
        for (const Expr& arg : node->args) args.push_back(texts.at(arg.key()));
        std::string text = node_text(body, node, args);
        const bool named = !args.empty() && (uses[node.key()] > 1 || text.size() > kLongestInlineText);
        texts[node.key()] =
            named ? temporary(body, glsl::type(node.type()), text, glsl::needs_precise(node)) : std::move(text);
    }
    std::vector<std::string> results;
    results.reserve(roots.size());
    for (const Expr& root : roots) results.push_back(texts.at(root.key()));
    return results;
}

void Writer::close(const Body& body, const std::string& type) {
    std::vector<std::string> parameters;
    parameters.reserve(body.accessor.parameters.size() + 2);
    for (const Parameter& parameter : body.accessor.parameters)
        parameters.push_back(fmt::format("int {}", parameter.name));
    if (!body.accessor.lanes.empty()) parameters.push_back(body.accessor.lanes);
    if (body.accessor.guarded) parameters.emplace_back("bool wanted");
    sections_.back().text +=
        fmt::format("\n{} {}({}) {{\n{}}}\n", type, body.accessor.name, fmt::join(parameters, ", "), body.text);
}

void Writer::add_load(const Accessor& accessor, const std::string& type, const std::vector<Expr>& values) {
    Body body{accessor};
    std::vector<std::string> texts = emit(body, values);
    if (type == "BLOCK") {
        for (size_t i = 0; i < 4; ++i)
            texts[i] = fmt::format("VEC4({})", fmt::join(std::span(texts).subspan(4 * i, 4), ", "));
        texts.resize(4);
    }
    body.text += fmt::format("    return {}({});\n", type, fmt::join(texts, ", "));
    close(body, type);
}

void Writer::add_store(const Accessor& accessor, ir::ValueId result, const std::vector<StoredElement>& elements) {
    const ir::Value& value = target_.program.value(result);
    const Placement& placement = target_.placements[result];
    Body body{accessor};
    std::vector<Expr> exprs;
    for (const StoredElement& element : elements) {
        // The store itself rounds to float16, so a final cast to float16 can be dropped.
        const Expr& given = element.value;
        const bool rounds = given->op == Op::Cast && given.type() == ElementType::Float16 &&
                            given->args[0].type() == ElementType::Float32;
        if (rounds) libraries_ |= glsl::libraries_for(given);
        exprs.push_back(rounds ? given->args[0] : given);
    }
    if (placement.storage == Storage::Texture) {
        const ir::Coords texel = element_at(elements[0].position, value.shape, placement.layout);
        exprs.insert(exprs.end(), {texel[1].expr(), texel[0].expr()});
        const std::vector<std::string> t = emit(body, exprs);
        body.text +=
            fmt::format("    imageStore(tensor{0}, tp_texel_at(view{0}, ivec2({1}, {2})), vec4({3}, {4}, {5}, {6}));\n",
                        bind(result, {}, true), t[4], t[5], t[0], t[1], t[2], t[3]);
        return close(body, "void");
    }
    const bool whole = is_vec4(elements);
    const auto count = static_cast<int>(elements.size());
    const glsl::Unit unit = whole ? largest_unit(target_, result) : smallest_unit(value.type);
    if (!whole && unit.count > 1) throw std::logic_error("elements of fewer than 32 bits must be stored as vec4s");
    for (int lane = 0; lane < count; lane += unit.count) {
        exprs.insert(exprs.end(), {(elements[lane].position / unit.count).expr(), elements[lane].valid});
    }
    const std::vector<std::string> texts = emit(body, exprs);
    for (int lane = 0, at = count; lane < count; lane += unit.count, at += 2) {
        if (is_literal(exprs[at + 1], 0)) continue;
        const std::string place = address(body, bind(result, unit, true), to_physical(target_, exprs[at]), texts[at]);
        const std::string stored =
            temporary(body, unit.type(), unit.assemble({texts.begin() + lane, texts.begin() + lane + unit.count}));
        std::vector<std::string> conditions;
        if (accessor.guarded) conditions.emplace_back("wanted");
        if (!is_literal(exprs[at + 1], 1)) conditions.push_back(texts[at + 1]);
        body.text += fmt::format("    {}{} = {};\n",
                                 conditions.empty() ? "" : fmt::format("if ({}) ", fmt::join(conditions, " && ")),
                                 place, stored);
    }
    close(body, "void");
}

void Writer::bind_counts() {
    auto slot = static_cast<int>(
        std::ranges::count(bound_, Access::Uniform, [](const Bound& bound) { return bound.binding.access; }));
    for (const size_t number : uniforms_.counts())
        bound_.push_back({{target_.program.counts.at(number), Access::Uniform, slot++}, {}, {16, 16}});
}

std::optional<Kernel> Writer::finish(const char* shader, const Size& items, const Teams& teams) {
    constants_["USES_TEAMS"] = 1;
    constants_["COOPERATIVE"] = teams.cooperative();
    constants_["HIDES_LOOP_COUNTS"] = target_.device.tuning.hides_loop_counts;
    if (teams.cooperative()) {
        const int bits = std::countr_zero(static_cast<unsigned>(teams.size));
        define("WORKGROUP_BITS", std::countr_zero(static_cast<unsigned>(teams.workgroup)));
        define("TEAM_BITS", bits);
        constants_["INTERLEAVED"] = teams.interleaved;
        constants_["SUBGROUPS"] = teams.subgroups;
        constants_["BROADCASTS"] = teams.broadcasts;
        constants_["PERIODIC"] = !teams.period.is(0);
        if (!teams.period.is(0)) define_divisor("PERIOD", teams.period);
    }
    std::optional<Kernel> kernel = finish(shader, items, teams.workgroup);
    if (!kernel) return std::nullopt;
    // The host spreads the items of a period over workgroups, so it must know the period.
    kernel->sizing.period = teams.period.is_counted() ? Size(int64_t{teams.period}) : teams.period;
    kernel->launch = {teams.workgroup, teams.size, teams.period.capacity()};
    return kernel;
}

std::optional<Kernel> Writer::finish(const char* shader, const Size& items, int workgroup) {
    const Limits& limits = target_.device.limits;
    const auto is_buffer_texture = [](const Bound& bound) { return bound.binding.access == Access::BufferTexture; };
    constants_.insert({{"ES", limits.es},
                       {"HAS_PRECISE", limits.has_precise},
                       {"BUFFER_TEXTURES", std::ranges::any_of(bound_, is_buffer_texture)}});
    define("WORKGROUP", workgroup);
    constants_.insert({{"USES_TEAMS", 0}, {"COOPERATIVE", 0}, {"SUBGROUPS", 0}, {"BROADCASTS", 0}});
    constants_["SOLITARY"] = constants_["COOPERATIVE"] == 0;
    define_text("END_ITEM",
                items.is_counted() ? fmt::format("min(u_range.y, {})", uniforms_.size(items)) : "u_range.y");
    constants_["COUNTED"] = !uniforms_.counts().empty();
    bind_counts();
    const std::vector<int32_t> uniforms = uniforms_.values();
    Kernel kernel{.source = expand_shader("version.glsl", constants_) + defines_,
                  .launch = {workgroup},
                  .sizing = {.items = uncounted(items), .uniforms = uniforms_.sizes()}};
    if (items.is_counted()) kernel.counted_items = items;
    if (!uniforms.empty())
        kernel.source += fmt::format("layout(location = 1) uniform ivec4 u_numbers[{}];\n", uniforms.size() / 4);
    kernel.source += "\n" + expand_shader("quotient.glsl", constants_);
    if (uses_textures_) kernel.source += "\n" + expand_shader("texture.glsl", constants_) + "\n";
    for (size_t i = 0; i < bound_.size(); ++i) {
        const Binding& binding = bound_[i].binding;
        if (binding.slot >= slot_range(binding.access, limits).second) return std::nullopt;
        kernel.source += declaration(i);
        kernel.bindings.push_back(binding);
        kernel.footprints.push_back(bound_[i].footprint);
        kernel.footprints.back().units = ir::Extremes(bound_[i].touched);
    }
    auto bands = cut_into_bands(kernel.sizing.items.capacity(), kernel.footprints, uniforms, limits);
    if (!bands) return std::nullopt;
    kernel.bands = std::move(*bands);
    kernel.source += "\n" + expand_shader("entry.glsl", constants_);
    for (const char* file : glsl::library_files(libraries_)) kernel.source += "\n" + expand_shader(file, constants_);
    for (const Section& section : sections_) {
        kernel.source += section.text + "\n";
        if (section.file != nullptr) kernel.source += expand_shader(section.file, constants_, section.copy);
    }
    kernel.source += expand_shader(shader, constants_);
    return kernel;
}

}  // namespace tp::kernels

#pragma once

#include <functional>
#include <unordered_map>

#include "runtime/kernels/writer/access.hpp"
#include "runtime/kernels/writer/bands.hpp"
#include "runtime/kernels/writer/teams.hpp"
#include "runtime/kernels/writer/template.hpp"
#include "runtime/kernels/writer/uniforms.hpp"

namespace tp::kernels {

/// An int parameter of an accessor. The kernel's GLSL must pass a value from 0 to below `extent`.
struct Parameter {
    const char* name = "";
    Size extent;
    /// The values that one item passes for it, as an expression of the item (variable 0). Unset if it may pass any
    /// value.
    std::optional<ir::Index> reach;
};

/// The signature of an accessor: a generated GLSL function through which a kernel loads or stores. In the accessor's
/// expressions, parameter i is the index variable numbered i.
struct Accessor {
    std::string name;
    std::vector<Parameter> parameters;
    /// The declaration of a further parameter named `lanes`, which holds four elements. Empty if there is none.
    std::string lanes;
    /// True if a product's inner loop calls it. It may then unpack float16 quickly, flushing subnormals to zero.
    bool hot = false;
    /// True for a store with a final parameter `bool wanted`, which says whether to store. Callers then need no branch,
    /// so the compiler can share loads between calls.
    bool guarded = false;

    ir::Coords variables() const;
    /// Returns the expression for one element of the `lanes` parameter.
    ir::Expr lane(int lane, ElementType type) const;
};

/// One element to store. Where `valid` is false, nothing is stored, unless the position is padding.
struct StoredElement {
    /// The position in memory, counted in elements.
    ir::Index position;
    ir::Expr value;
    ir::Expr valid;
};

/// Whether the elements are four that fill one vec4 in memory, in order.
bool is_vec4(const std::vector<StoredElement>& elements);

/// Writes one shader: its constants, bindings and accessors, followed by a file from shaders/kernels that calls them. A
/// kernel touches tensors only through the accessors, so they alone deal with layouts, element types, windows and
/// fusion.
class Writer {
public:
    /// With `window_per_load`, each load from a tensor larger than a storage block gets its own binding and window.
    explicit Writer(const Target& target, bool window_per_load = false)
        : target_(target), window_per_load_(window_per_load), uniforms_(target.any_shape) {}

    /// Defines an integer macro, which `#pragma unroll` and `#if` may also use (see expand_shader()).
    void define(const std::string& name, int64_t value);
    void define_text(const std::string& name, const std::string& text);
    void define_flag(const std::string& name, bool value) { define_text(name, value ? "true" : "false"); }
    /// Defines a macro for a size, which is a uniform unless the size is fixed.
    void define_extent(const std::string& name, const Size& value) { define_text(name, uniforms_.size(value)); }
    /// Like define_extent(), and also defines the macro OVER_name(n), which divides n by the size.
    void define_divisor(const std::string& name, const Size& value);
    /// Defines WORKSPACE as an array over `result` that the kernel may both read and write. `result` must be int32 or
    /// float32, in the plain layout.
    void define_workspace(ir::ValueId result);

    /// Declares a global array in which the kernel keeps values for accessors to use. Returns its elements as leaves of
    /// expressions. ir::substitute() cannot be applied to an expression that has one.
    std::vector<ir::Expr> add_variables(const std::string& name, ElementType type, int64_t length);

    /// Adds a numbered copy of a file from shaders/library, after the accessors that have been added so far.
    void add_copy(const char* file, size_t number);

    /// Includes the library's functions for float32, for a kernel that calls them itself.
    void use_float_library();

    /// Adds an accessor that returns the GLSL `type`, constructed from `values`. For "BLOCK", there are 16 values.
    void add_load(const Accessor& accessor, const std::string& type, const std::vector<ir::Expr>& values);

    /// Adds an accessor that stores one or four elements of `result`. If its type is smaller than 32 bits, they must
    /// form one vec4.
    void add_store(const Accessor& accessor, ir::ValueId result, const std::vector<StoredElement>& elements);

    /// Completes the kernel with the named file from shaders/kernels. Returns nothing if it needs too many bindings, or
    /// if its tensors cannot be cut into windows that fit a storage block.
    std::optional<Kernel> finish(const char* shader, const Size& items, int workgroup);
    /// The same for a kernel that uses the names in teams.glsl, whether or not its teams have more than one member.
    std::optional<Kernel> finish(const char* shader, const Size& items, const Teams& teams);

private:
    struct Bound {
        Binding binding;
        glsl::Unit unit;
        Footprint footprint;
        std::vector<ir::Index> touched;
    };

    /// The accessor that is being written. `units` names the variable of each unit that it has loaded so far.
    struct Body {
        const Accessor& accessor;
        std::string text;
        std::unordered_map<uint64_t, std::string> units;
        int temporaries = 0;
    };

    /// Returns the most bytes of a value that are in memory at a time.
    int64_t resident_bytes(ir::ValueId id) const;
    bool reads_by_texture(ir::ValueId id, glsl::Unit unit) const;
    /// Returns the index of the binding for a value, adding one if necessary. `fetched` is the type that the shader
    /// receives for each unit, if a buffer texture converts it.
    size_t bind(ir::ValueId id, glsl::Unit unit, bool writes, std::optional<glsl::Unit> fetched = {});
    /// Records which units an item touches through a binding, if windows, rings or the target need to know.
    void note_footprint(const Body& body, size_t binding, const ir::Expr& unit);
    /// Binds the counts that the shader reads.
    void bind_counts();
    /// Returns the GLSL that accesses the unit numbered `text`, allowing for the binding's window or ring.
    std::string address(const Body& body, size_t binding, const ir::Expr& unit, const std::string& text);
    std::string declaration(size_t binding) const;

    static std::string temporary(Body& body, const char* type, const std::string& text, bool precise = false);
    std::string load_text(Body& body, const ir::Expr& node, const std::vector<std::string>& args);
    std::string index_text(const ir::Expr& node, const std::vector<std::string>& args);
    std::string parameter_text(const ir::Expr& node);
    std::string node_text(Body& body, const ir::Expr& node, const std::vector<std::string>& args);
    /// Writes the statements that `values` need into `body`, and returns a GLSL expression for each value.
    std::vector<std::string> emit(Body& body, const std::vector<ir::Expr>& values);
    /// Adds the finished accessor to the shader, with `type` as its return type.
    void close(const Body& body, const std::string& type);

    const Target& target_;
    bool window_per_load_;
    Constants constants_;
    std::string defines_;
    /// The accessors, in runs. Each run but the last is followed by a copy of a file, which is expanded at the end.
    struct Section {
        std::string text;
        const char* file = nullptr;
        size_t copy = 0;
    };
    std::vector<Section> sections_{1};
    std::vector<std::string> variables_;
    unsigned libraries_ = 0;
    bool uses_textures_ = false;
    bool has_workspace_ = false;
    Uniforms uniforms_;
    /// The uniform of each parameter, by the parameter's key.
    std::unordered_map<uint64_t, int> parameters_;
    std::vector<Bound> bound_;
};

}  // namespace tp::kernels

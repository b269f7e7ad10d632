#pragma once

#include <functional>
#include <unordered_map>

#include "runtime/kernels/writer/access.hpp"
#include "runtime/kernels/writer/bands.hpp"
#include "runtime/kernels/writer/template.hpp"

namespace tp::kernels {

/// An int parameter of an accessor. The kernel's GLSL must keep it below `extent`.
struct Parameter {
    const char* name = "";
    int64_t extent = 0;
    /// The values that one item passes, in terms of the item (variable 0). Unset if it may pass any.
    std::optional<ir::Index> reach;
    /// It counts rows, so its stride follows from a width, however small that is.
    bool counts_rows = false;
};

/// The signature of a generated function. In its expressions, parameter i is the variable numbered i.
struct Accessor {
    const char* name = "";
    std::vector<Parameter> parameters;
    /// The declaration of a last parameter named `lanes` that holds four elements, if there is one.
    std::string lanes;
    /// Its numbers never follow from free extents, and so stay literals.
    bool fixed = false;
    /// It feeds a product's inner loop.
    bool hot = false;
    /// It is a store whose very last parameter, `bool wanted`, says whether to store. Calls that need no branch round
    /// them can share their loads.
    bool guarded = false;

    ir::Coords variables() const;
    /// Element `lane` of `lanes`.
    ir::Expr lane(int lane, ElementType type) const;
};

/// One element to store. Nothing is stored where `valid` is false, unless that is padding.
struct StoredElement {
    /// In memory.
    ir::Index position;
    ir::Expr value;
    ir::Expr valid;
};

/// Writes one shader: constants, bindings and accessors, then a kernel from shaders/ that calls them. Kernels reach
/// tensors only through the accessors, which is where layouts, element types, windows and fusion come in.
class Writer {
public:
    /// With `window_per_load`, each load from an oversized tensor gets a binding and a window of its own.
    explicit Writer(const Target& target, bool window_per_load = false)
        : target_(target), window_per_load_(window_per_load) {}

    /// Strict compilers know the extensions only from GLSL 4.50, so the kernel then asks for that.
    void require_extension(std::string_view name);
    void define(const char* name, int64_t value);
    void define_text(const char* name, const std::string& text);
    void define_flag(const char* name, bool value) { define_text(name, value ? "true" : "false"); }
    /// A number that changes with free extents.
    void define_extent(const char* name, int64_t value);
    /// Such a number, and the macro OVER_name(n), which divides by it.
    void define_divisor(const char* name, int64_t value);

    /// WORKSPACE: the elements of `result`, which is plain int32, as an array that the kernel both reads and writes.
    void define_workspace(ir::ValueId result);

    /// A function that returns `type` constructed from the values; a BLOCK from QUADs of them.
    void add_load(const Accessor& accessor, const std::string& type, const std::vector<ir::Expr>& values);

    /// A function that stores four elements of `result`. Types narrower than a word need them to form a quad.
    void add_store(const Accessor& accessor, ir::ValueId result, const std::vector<StoredElement>& elements);

    /// Nothing if the tensors cannot be windowed, or there are too many bindings.
    std::optional<Kernel> finish(const char* shader, int64_t items, int workgroup);

private:
    struct Bound {
        Binding binding;
        glsl::Unit unit;
        Footprint footprint;
        std::vector<ir::Index> touched;
    };

    /// The statements of the function being written.
    struct Body {
        const Accessor& accessor;
        std::string text;
        std::unordered_map<uint64_t, std::string> units;
        int temporaries = 0;
    };

    std::string uniform(int64_t value);
    std::string divide_by_uniform(const std::string& dividend, int64_t divisor);
    std::string number(const Body& body, int64_t value);
    int64_t resident_bytes(ir::ValueId id) const;
    bool reads_by_texture(ir::ValueId id, glsl::Unit unit) const;
    /// `fetched` is what the shader gets for each unit, if a texture converts it.
    size_t bind(ir::ValueId id, glsl::Unit unit, bool writes, std::optional<glsl::Unit> fetched = {});
    void note_footprint(const Body& body, size_t binding, const ir::Expr& unit);
    std::string address(const Body& body, size_t binding, const ir::Expr& unit, const std::string& text);
    std::string declaration(size_t binding) const;

    static std::string temporary(Body& body, const char* type, const std::string& text, bool precise = false);
    std::string load_text(Body& body, const ir::Expr& node, const std::vector<std::string>& args);
    std::string index_text(const Body& body, const ir::Expr& node, const std::vector<std::string>& args);
    std::string node_text(Body& body, const ir::Expr& node, const std::vector<std::string>& args);
    std::vector<std::string> emit(Body& body, const std::vector<ir::Expr>& values);
    void close(const Body& body, const std::string& type);

    const Target& target_;
    bool window_per_load_;
    Constants constants_;
    int version_ = 430;
    std::string defines_;
    std::string functions_;
    unsigned libraries_ = 0;
    bool uses_textures_ = false;
    bool has_workspace_ = false;
    std::vector<int32_t> uniforms_;
    std::vector<Bound> bound_;
};

}  // namespace tp::kernels

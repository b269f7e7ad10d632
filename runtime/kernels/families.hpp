#pragma once

#include <array>
#include <typeinfo>

#include "runtime/kernels/writer/writer.hpp"

// The table that gives each primitive its kernels.
namespace tp::kernels {

/// Which tensor of a primitive is scratch: it is made and used a part at a time, and never exists whole.
enum class Scratch : uint8_t { None, Operand, Result };

/// An operand whose layout is asked for.
struct Operand {
    /// Its place among the primitive's operands.
    int index = 0;
    /// It is a constant, on a device that stores weights with the summed axis innermost.
    bool by_depth = false;
};

/// The kernels for one kind of primitive. Only a primitive whose fusion is ir::Fusion::Tiled needs more than the first
/// two members.
struct Family {
    const std::type_info& primitive;

    /// Writes the kernel for a task whose anchor is such a primitive. Returns nothing if the task's tensors cannot be
    /// bound in windows.
    std::optional<Kernel> (*write)(const Target& target, const Task& task, const ir::Definition& anchor);

    /// A slower kernel to try next, which copes with oversized tensors that are read across their whole length at once.
    decltype(write) write_scattered = nullptr;

    /// Whether the kernel handles this type and geometry. If it does not, the element expression is planned as a
    /// reduction. Null means that it always does.
    bool (*accepts)(const ir::Program& program, const ir::Definition& definition) = nullptr;

    /// The layout in which the kernel reads an operand fastest.
    Layout (*operand_layout)(const ir::Program& program, const ir::Definition& definition, Operand operand) = nullptr;

    /// The layout in which the kernel stores its result fastest.
    Layout (*result_layout)(const ir::Definition& definition) = nullptr;

    /// Says which tensor is scratch. Null means that none is.
    Scratch (*scratch)(const ir::Definition& definition) = nullptr;

    /// The number of rows, if a kernel for few of them differs from one for many (see Target::few_rows), and otherwise
    /// 0.
    Size (*rows)(const ir::Program& program, const ir::Definition& definition) = nullptr;
    /// Another layout that the kernel reads the second operand in just as fast, by turning 4x4 blocks of it.
    Layout (*turned_layout)(const ir::Value& operand) = nullptr;
    /// How many of the operands the kernel's inner loop reads. It reads the others, such as a mask, once in passing, so
    /// their layout hardly matters.
    size_t leading_operands = 2;
};

// Each of these is defined beside its kernel.
extern const Family kAttentionFamily;
extern const Family kCarryFamily;
extern const Family kConvFamily;
extern const Family kCustomFamily;
extern const Family kMatMulFamily;
extern const Family kRecurrentFamily;
extern const Family kReduceFamily;
extern const Family kScanFamily;
extern const Family kSortFamily;
extern const Family kSuppressFamily;
extern const Family kUpdateFamily;
extern const Family kWinogradFamily;

/// Every family. Elementwise primitives need none, because write_map() serves them all.
inline constexpr std::array kFamilies{
    &kAttentionFamily, &kCarryFamily, &kConvFamily, &kCustomFamily,   &kMatMulFamily, &kRecurrentFamily,
    &kReduceFamily,    &kScanFamily,  &kSortFamily, &kSuppressFamily, &kUpdateFamily, &kWinogradFamily,
};

/// Finds the family of a definition's primitive, which must have one.
const Family& family_of(const ir::Definition& definition);

/// Writes the kernel for a task that has no anchor. `scattered` asks for the slower kernel; see Family.
std::optional<Kernel> write_map(const Target& target, const Task& task, bool scattered);

/// Writes the kernel for a task that is a reduction, or has statistics, or both.
std::optional<Kernel> write_rows(const Target& target, const Task& task, bool scattered);

/// Applies the task's epilogue: returns its result at `coords`, given the anchor's value there.
ir::Expr epilogue(const Task& task, const ir::Coords& coords, const ir::Expr& anchor);

}  // namespace tp::kernels

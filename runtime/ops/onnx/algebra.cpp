// Einsum, as a chain of matrix products, and determinants.
#include <algorithm>
#include <map>

#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/reduced_axes.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

constexpr int kMaxEinsumOperands = 64;

/// Gaussian elimination takes a few passes for each row, so the size is limited.
constexpr int64_t kMaxDeterminantRows = 256;

/// An Einsum label for each axis. The axes of an ellipsis get digits, counted back from its last axis.
using Labels = std::string;

bool has(const Labels& labels, char label) {
    return labels.find(label) != Labels::npos;
}

/// Returns, once each, the labels that are among `others`, or with `wanted` false those that are not.
Labels among(const Labels& labels, const Labels& others, bool wanted = true) {
    Labels found;
    for (const char label : labels) {
        if (has(others, label) == wanted && !has(found, label)) found += label;
    }
    return found;
}

bool is_letter(char label) {
    return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z');
}

/// Parses one term of the equation. `ellipsis` is the number of axes that "..." stands for.
Labels read_labels(std::string text, int64_t ellipsis) {
    const size_t dots = text.find("...");
    if (dots != std::string::npos) text.erase(dots, 3);
    if (!std::ranges::all_of(text, is_letter)) {
        fail(Fault::BadModel, "its equation has the term {}, but may have only letters and one '...'", quote(text));
    }
    for (int64_t i = 0; dots != std::string::npos && i < ellipsis; ++i)
        text.insert(dots, 1, static_cast<char>('0' + i));
    return text;
}

struct Term {
    Value value;
    Labels labels;
};

class Contraction {
public:
    explicit Contraction(const Call& c) : builder_(c.builder) {
        std::string equation(c.text("equation"));
        std::erase(equation, ' ');
        const size_t arrow = equation.find("->");
        const std::string left = equation.substr(0, arrow) + ",";
        const std::vector<Value> inputs = c.inputs();
        require_length("the equation's list of terms", std::ranges::count(left, ','), inputs.size());
        for (size_t begin = 0; begin < left.size(); begin = left.find(',', begin) + 1) {
            add_term(left.substr(begin, left.find(',', begin) - begin), inputs[terms_.size()]);
        }
        const Labels all = labels_from(0);
        const int64_t ellipsis = std::ssize(among(all, "0123456789"));
        std::string implied = "...";
        for (const auto& [label, extent] : extents_) {
            if (is_letter(label) && std::ranges::count(all, label) == 1) implied += label;
        }
        result_ = read_labels(arrow == std::string::npos ? implied : equation.substr(arrow + 2), ellipsis);
        if (among(result_, all) != result_) {
            fail(Fault::BadModel, "the result of {} repeats a letter, or has one that no input has", quote(equation));
        }
    }

    Value result() const {
        Term total = terms_[0];
        for (size_t i = 1; i < terms_.size(); ++i) total = product(total, terms_[i], result_ + labels_from(i + 1));
        return arranged(summed(total, result_), result_);
    }

private:
    void add_term(const std::string& text, const Value& value) {
        const Labels labels = read_labels(text, value.rank() + 3 - std::ssize(text));
        require_length(fmt::format("the term {}", quote(text)), labels.size(), value.shape.size());
        for (size_t axis = 0; axis < labels.size(); ++axis) {
            Size& extent = extents_.try_emplace(labels[axis], 1).first->second;
            extent = ir::broadcast({extent}, {value.shape[axis]})[0];
        }
        terms_.push_back({value, labels});
    }

    Labels labels_from(size_t first) const {
        Labels labels;
        for (size_t i = first; i < terms_.size(); ++i) labels += terms_[i].labels;
        return labels;
    }

    Sizes shape(const Labels& labels) const {
        Sizes extents;
        for (const char label : labels) extents.push_back(extents_.at(label));
        return extents;
    }

    /// Returns the term with its axes in `order`. A repeated label takes the diagonal, and an extent of 1 broadcasts.
    Value arranged(const Term& term, const Labels& order) const {
        const Sizes source = contiguous_strides(term.value.shape);
        Sizes strides(order.size(), 0);
        for (size_t axis = 0; axis < source.size(); ++axis) {
            if (!surely(term.value.shape[axis] == 1)) strides[order.find(term.labels[axis])] += source[axis];
        }
        return strided(builder_, term.value, shape(order), 0, strides);
    }

    /// Sums the term over the labels that are not in `needed`.
    Term summed(const Term& term, const Labels& needed) const {
        const Labels kept = among(term.labels, needed);
        const Labels dropped = among(term.labels, needed, false);
        if (dropped.empty()) return term;
        const Value x = arranged(term, kept + dropped);
        return {builder_.reduce(Op::Add, shape(kept), shape(dropped),
                                [&](const Coords& at, const Coords& over) { return load(x, joined(at, over)); }),
                kept};
    }

    Term product(const Term& first, const Term& second, const Labels& needed) const {
        const Term a = summed(first, needed + second.labels);
        const Term b = summed(second, needed + first.labels);
        const Labels batch = among(among(a.labels, b.labels), needed);
        const Labels inner = among(among(a.labels, b.labels), needed, false);
        const Labels rows = among(a.labels, b.labels, false);
        const Labels columns = among(b.labels, a.labels, false);
        const Labels labels = batch + rows + columns;
        if (inner.empty()) {
            return {builder_.elementwise({arranged(a, labels), arranged(b, labels)},
                                         [](const std::vector<Expr>& x) { return x[0] * x[1]; }),
                    labels};
        }
        const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
            return reshape(builder_, arranged(term, batch + down + across),
                           {element_count(shape(batch)), element_count(shape(down)), element_count(shape(across))});
        };
        const Value left = matrices(a, rows, inner);
        return {reshape(builder_, builder_.matmul(left, matrices(b, inner, columns)), shape(labels)), labels};
    }

    ir::Builder& builder_;
    std::vector<Term> terms_;
    std::map<char, Size> extents_;
    Labels result_;
};

Value einsum(Call& c) {
    c.numbers(0);
    return Contraction(c).result();
}

/// Uses Gaussian elimination with partial pivoting. Each stage leaves a matrix with one row and one column fewer.
Value determinant(Call& c) {
    ir::Builder& builder = c.builder;
    const Value& x = c.floats(0);
    require_rank(x, 2);
    const Sizes outer = part(x.shape, 0, x.rank() - 2);
    const int64_t size = in_range("the number of columns", x.shape.back(), 0, kMaxDeterminantRows);
    require_shape("the input", x, joined(outer, {size, size}));
    const int64_t batch = element_count(outer);
    Value rest = reshape(builder, as_reals(builder, x), {batch, size, size});
    Value product = filled(builder, {batch}, ir::literal(rest.type, 1.0));
    for (int64_t n = size; n > 0; --n) {
        const auto entry = [&](const Coords& at, const Index& i, const Index& j) { return load(rest, {at[0], i, j}); };
        const Value sizes = builder.map({batch, n}, [&](const Coords& at) { return abs(entry(at, at[1], 0)); });
        const Value largest = ReducedAxes(builder, sizes.shape, {1}, false).find_extreme(Op::Max, sizes, false);
        const auto pivot_row = [&](const Coords& at) { return ir::to_index(load(largest, {at[0]}), 0, n - 1); };
        product = builder.map({batch}, [&](const Coords& at) {
            const Expr pivot = entry(at, pivot_row(at), 0);
            return load(product, at) * select(at_least(pivot_row(at), 1), -pivot, pivot);
        });
        rest = builder.map({batch, n - 1, n - 1}, [&](const Coords& at) {
            const Index top = pivot_row(at);
            const Index row = choose(equal((at[1] + 1).expr(), top.expr()), 0, at[1] + 1);
            const Expr pivot = entry(at, top, 0);
            const Expr factor = select(equal(pivot, 0), pivot, entry(at, row, 0) / pivot);
            return entry(at, row, at[2] + 1) - factor * entry(at, top, at[2] + 1);
        });
    }
    return converted(builder, reshape(builder, product, outer), x.type);
}

constexpr Row kRows[] = {
    {"Einsum", 12, {1, kMaxEinsumOperands}, 1, einsum, {attr::text("equation").required()}},
    {"Det", 11, 1, 1, determinant},
};

}  // namespace

Family algebra_family() {
    return {"Linear algebra", kRows};
}

}  // namespace tp::ops

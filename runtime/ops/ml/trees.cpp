// Ensembles of decision trees, of ai.onnx.ml. An invocation walks one tree for one sample, and a reduction then
// combines the leaves that the sample reached.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "runtime/ir/building/loops.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/ml/scores.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// A branch is described by the outcomes of comparing its feature with its threshold that make it true.
enum Outcome : uint8_t { kBelow = 1, kAt = 2, kAbove = 4, kMissing = 8 };

/// The modes in the order in which TreeEnsemble numbers them. Only "not equal" is true of a NaN.
constexpr std::array<std::pair<std::string_view, int>, 6> kModes{{{"BRANCH_LEQ", kBelow | kAt},
                                                                  {"BRANCH_LT", kBelow},
                                                                  {"BRANCH_GTE", kAt | kAbove},
                                                                  {"BRANCH_GT", kAbove},
                                                                  {"BRANCH_EQ", kAt},
                                                                  {"BRANCH_NEQ", kBelow | kAbove | kMissing}}};

/// A leaf has no outcomes, and is its own child. Its `feature` is its number among the leaves.
struct Node {
    int64_t feature = 0;
    int64_t if_true = 0;
    int64_t if_false = 0;
    int64_t outcomes = 0;
    double threshold = 0;
};

struct Weight {
    int64_t leaf;
    int64_t target;
    double value;
};

struct Forest {
    std::vector<Node> nodes;
    Shape roots;
    int64_t leaves = 0;
    std::vector<Weight> weights;
    bool in_doubles = false;

    void add_leaf() { nodes.push_back({leaves++, std::ssize(nodes), std::ssize(nodes)}); }
};

/// Reads a list that has an entry for each of `count` nodes or weights.
Shape column(const Call& c, const std::string& name, size_t count, bool may_be_omitted = false) {
    Shape values = c.integers(name, Shape(may_be_omitted ? count : 0), kMaxElements);
    require_length(quote(name), values.size(), count);
    return values;
}

/// Reads the form in which nodes are named by a tree and a number. The weights' attributes start with `prefix`.
Forest read_named_nodes(const Call& c, const std::string& prefix) {
    const std::vector<std::string> modes = c.texts("nodes_modes");
    const std::vector<double> thresholds = real_list(c, "nodes_values");
    require_length("'nodes_values'", thresholds.size(), modes.size());
    const auto of_nodes = [&](const std::string& name) {
        return column(c, "nodes_" + name, modes.size(), name.starts_with("missing"));
    };
    const Shape trees = of_nodes("treeids");
    const Shape numbers = of_nodes("nodeids");
    Forest forest{.in_doubles = c.has("nodes_values_as_tensor") && c.tensor("nodes_values_as_tensor").type == Float64};
    std::map<std::pair<int64_t, int64_t>, int64_t> places;
    std::set<int64_t> started;
    for (int64_t i = 0; i < std::ssize(modes); ++i) {
        if (started.insert(trees[i]).second) forest.roots.push_back(i);
        if (!places.emplace(std::pair(trees[i], numbers[i]), i).second)
            fail(Fault::BadModel, "tree {} has two nodes numbered {}", trees[i], numbers[i]);
    }
    const auto place_of = [&](int64_t tree, int64_t number) {
        const auto found = places.find({tree, number});
        if (found == places.end()) fail(Fault::BadModel, "tree {} has no node {}", tree, number);
        return found->second;
    };
    const Shape features = of_nodes("featureids");
    const Shape yes = of_nodes("truenodeids");
    const Shape no = of_nodes("falsenodeids");
    const Shape missing = of_nodes("missing_value_tracks_true");
    for (size_t i = 0; i < modes.size(); ++i) {
        const auto mode = std::ranges::find(kModes, modes[i], &std::pair<std::string_view, int>::first);
        if (modes[i] == "LEAF") {
            forest.add_leaf();
        } else if (mode == kModes.end()) {
            fail(Fault::Unsupported, "a node has the mode {}, which is not supported", quote(modes[i]));
        } else {
            forest.nodes.push_back({features[i], place_of(trees[i], yes[i]), place_of(trees[i], no[i]),
                                    mode->second | (missing[i] != 0 ? kMissing : 0), thresholds[i]});
        }
    }
    const std::vector<double> values = real_list(c, prefix + "weights");
    const Shape owners = column(c, prefix + "treeids", values.size());
    const Shape leaves = column(c, prefix + "nodeids", values.size());
    const Shape targets = column(c, prefix + "ids", values.size());
    for (size_t i = 0; i < values.size(); ++i) {
        const Node& node = forest.nodes[place_of(owners[i], leaves[i])];
        if (node.outcomes == 0) forest.weights.push_back({node.feature, targets[i], values[i]});
    }
    return forest;
}

/// Reads TreeEnsemble's form, which lists branches and leaves apart. A test of membership becomes a chain of tests.
Forest read_listed_nodes(const Call& c) {
    const auto numbers = [&](const char* name) {
        return c.has(name) ? c.walker().host(c.tensor(name)).reals() : std::vector<double>();
    };
    const std::vector<double> thresholds = numbers("nodes_splits");
    const std::vector<double> values = numbers("leaf_weights");
    const std::vector<double> members = numbers("membership_values");
    const Shape modes = c.walker().host(c.tensor("nodes_modes")).integers();
    const int64_t branches = std::ssize(modes);
    require_length("'nodes_splits'", thresholds.size(), branches);
    Forest forest{std::vector<Node>(branches), c.integers("tree_roots", {}, kMaxElements)};
    for (const int64_t root : forest.roots) in_range("a root", root, 0, branches - 1);
    for (const int64_t target : column(c, "leaf_targetids", values.size())) {
        forest.weights.push_back({forest.leaves, target, values[forest.leaves]});
        forest.add_leaf();
    }
    const auto children = [&](const std::string& side) {
        Shape places = column(c, "nodes_" + side + "nodeids", branches);
        for (size_t i = 0; const int64_t is_leaf : column(c, "nodes_" + side + "leafs", branches)) {
            in_range("a child", places[i], 0, (is_leaf != 0 ? forest.leaves : branches) - 1);
            places[i++] += is_leaf != 0 ? branches : 0;
        }
        return places;
    };
    const Shape yes = children("true");
    const Shape no = children("false");
    const Shape features = column(c, "nodes_featureids", branches);
    const Shape missing = column(c, "nodes_missing_value_tracks_true", branches, true);
    auto member = members.begin();
    for (int64_t i = 0; i < branches; ++i) {
        const bool is_set = in_range("a mode", modes[i], 0, std::ssize(kModes)) == std::ssize(kModes);
        Node node{features[i], yes[i], no[i],
                  (is_set ? kAt : kModes[modes[i]].second) | (missing[i] != 0 ? kMissing : 0),
                  is_set ? std::nan("") : thresholds[i]};
        // A NaN ends each set. Nothing equals it, so a chain may end with a test for it.
        while (is_set && member != members.end()) {
            if (std::isnan(*member++)) break;
            forest.nodes.push_back(node);
            node.if_false = std::ssize(forest.nodes) - 1;
            node.threshold = member[-1];
        }
        forest.nodes[i] = node;
    }
    forest.in_doubles = c.input(0).type == Float64;
    return forest;
}

/// Returns the most branches on any path from a root. It refuses a cycle, and a feature that the samples lack.
int64_t checked_depth(const Call& c, const Forest& forest, const Size& features) {
    int64_t depth = 0;
    for (Shape level = forest.roots;; ++depth) {
        c.builder.budget().spend_steps(4 * static_cast<double>(level.size()));
        Shape next;
        for (const int64_t place : level) {
            const Node& node = forest.nodes[place];
            if (node.outcomes == 0) continue;
            in_range("a feature's number", node.feature, 0, features - 1);
            next.insert(next.end(), {node.if_true, node.if_false});
        }
        if (next.empty()) return depth;
        if (depth >= std::ssize(forest.nodes)) fail(Fault::BadModel, "one of its trees has a cycle");
        std::ranges::sort(next);
        level.assign(next.begin(), std::unique(next.begin(), next.end()));
    }
}

/// Returns [samples, trees], with the number of the leaf that each sample reaches in each tree.
Value leaves_reached(const Call& c, const Forest& forest) {
    // This many levels make one expression that is still short enough to compile quickly.
    constexpr int64_t kLevelsPerStep = 4;
    ir::Builder& builder = c.builder;
    const Value x = samples(c, forest.in_doubles || c.input(0).type == Float64 ? Float64 : Float32);
    const int64_t count = std::ssize(forest.nodes);
    const int64_t depth = checked_depth(c, forest, int64_t{x.shape[1]});
    Shape links;
    std::vector<double> limits;
    for (const Node& node : forest.nodes) {
        links.insert(links.end(), {node.feature, node.if_true, node.if_false, node.outcomes});
        limits.push_back(node.threshold);
    }
    const Value nodes = builder.constant(Array::from_integers(Int32, {count, 4}, links));
    const Value thresholds = builder.constant(Array::from_doubles(x.type, {count}, limits));
    const Value roots = builder.constant(Array::from_integers(Int32, {std::ssize(forest.roots)}, forest.roots));
    const auto field = [&](const Expr& node, int which) {
        return load(nodes, {ir::to_index(node, 0, count - 1), Index(which)});
    };
    const auto descend = [&](const Index&, const std::vector<Value>& before) {
        return std::vector{builder.map(before[0].shape, [&](const Coords& at) {
            Expr node = load(before[0], at);
            for (int64_t level = 0; level < std::min(depth, kLevelsPerStep); ++level) {
                const Expr feature = load(x, {at[0], ir::to_index(field(node, 0), 0, x.shape[1] - 1)});
                const Expr threshold = load(thresholds, {ir::to_index(node, 0, count - 1)});
                const auto bit = [&](Outcome outcome) { return number(node, outcome); };
                const Expr outcome = select(unary(Op::IsNan, feature), bit(kMissing),
                                            select(less(feature, threshold), bit(kBelow),
                                                   select(equal(feature, threshold), bit(kAt), bit(kAbove))));
                node = select(equal(outcome & field(node, 3), 0), field(node, 2), field(node, 1));
            }
            return node;
        })};
    };
    const Value start = expand(builder, roots, {x.shape[0], roots.shape[0]});
    const Value ends =
        depth == 0 ? start : iterate(builder, within_step_limit(ceil_div(depth, kLevelsPerStep)), {start}, descend)[0];
    return each(builder, ends, [&](const Expr& node) { return field(node, 0); });
}

/// Returns [samples, targets]. `how` is SUM, AVERAGE, MIN or MAX. `base` is empty, or is added to the targets.
Value aggregated(const Call& c, const Forest& forest, int64_t targets, std::string_view how, std::vector<double> base,
                 ElementType type = Float32) {
    in_range("the number of trees", std::ssize(forest.roots), 1);
    const Value reached = leaves_reached(c, forest);
    const Op op = how == "MIN" ? Op::Min : how == "MAX" ? Op::Max : Op::Add;
    const Expr nothing = identity(op, type);
    const Shape shape{forest.leaves, in_range("the number of targets", targets, 1)};
    c.builder.budget().spend_steps(4 * static_cast<double>(element_count(shape)));
    std::vector<double> table(element_count(shape), nothing->immediate.real);
    for (const Weight& weight : forest.weights) {
        double& entry =
            table[weight.leaf * targets + int64_t{in_range("a target's number", weight.target, 0, targets - 1)}];
        entry = apply(op, Float64, ir::Scalar::of_real(entry), ir::Scalar::of_real(weight.value)).real;
    }
    const Value weights = c.builder.constant(Array::from_doubles(type, shape, table));
    const Value totals = c.builder.reduce(
        op, {reached.shape[0], targets}, {reached.shape[1]}, [&](const Coords& at, const Coords& over) {
            return load(weights, {ir::to_index(load(reached, {at[0], over[0]}), 0, forest.leaves - 1), at[1]});
        });
    if (base.empty()) base.resize(targets);
    require_length("'base_values'", base.size(), targets);
    return c.builder.elementwise(
        {totals, c.builder.constant(Array::from_doubles(type, {targets}, base))}, [&](const std::vector<Expr>& e) {
            if (op != Op::Add) return select(equal(e[0], nothing), e[1], e[0] + e[1]);
            return (how == "AVERAGE" ? e[0] / static_cast<double>(forest.roots.size()) : e[0]) + e[1];
        });
}

Value regressor(Call& c) {
    const Value scores = aggregated(c, read_named_nodes(c, "target_"), c.integer("n_targets", 1),
                                    c.text("aggregate_function", "SUM"), real_list(c, "base_values"));
    return transformed(c, scores, c.text("post_transform"));
}

Value classifier(Call& c) {
    // A forest's votes often tie, and the first class then wins. The order of a sum must not change that.
    constexpr double kTie = 2e-6;
    Forest forest = read_named_nodes(c, "class_");
    const int64_t classes = std::ssize(class_labels(c));
    const std::string_view transform = c.text("post_transform", "NONE");
    const auto is_first_target = [&](const Weight& weight) { return weight.target == forest.weights[0].target; };
    // With two classes, the weights may be only the second's: either its probability, or a margin about 0.
    const bool one_score = classes == 2 && std::ranges::all_of(forest.weights, is_first_target);
    const bool are_votes = transform == "NONE" &&
                           std::ranges::all_of(forest.weights, [](const Weight& weight) { return weight.value >= 0; });
    for (Weight& weight : forest.weights) weight.target = one_score ? 0 : weight.target;
    Value scores = aggregated(c, forest, one_score ? 1 : classes, "SUM", real_list(c, "base_values"));
    if (one_score) scores = both_classes(c, scores, are_votes ? 1 : 0);
    c.set_output(1, transformed(c, scores, transform));
    return best_labels(c, scores, are_votes ? kTie : 0);
}

Value ensemble(Call& c) {
    constexpr std::array kAggregates{"AVERAGE", "SUM", "MIN", "MAX"};
    constexpr std::array kTransforms{"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"};
    const ElementType type = c.floats(0).type;
    const Value scores = aggregated(c, read_listed_nodes(c), c.integer("n_targets", 1),
                                    kAggregates.at(c.integer("aggregate_function", 1)), {}, real_type(type));
    return converted(c.builder, transformed(c, scores, kTransforms.at(c.integer("post_transform"))), type);
}

using namespace attr;

constexpr std::array kNamedNodes{integers("nodes_treeids"),
                                 integers("nodes_nodeids"),
                                 integers("nodes_featureids"),
                                 texts("nodes_modes"),
                                 reals("nodes_values"),
                                 tensor("nodes_values_as_tensor"),
                                 integers("nodes_truenodeids"),
                                 integers("nodes_falsenodeids"),
                                 integers("nodes_missing_value_tracks_true"),
                                 reals("nodes_hitrates"),
                                 tensor("nodes_hitrates_as_tensor"),
                                 reals("base_values"),
                                 tensor("base_values_as_tensor"),
                                 kPostTransform};
constexpr std::array kListedNodes{
    integers("tree_roots"),         integers("nodes_featureids"),  tensor("nodes_modes").required(),
    tensor("nodes_splits"),         integers("nodes_truenodeids"), integers("nodes_trueleafs"),
    integers("nodes_falsenodeids"), integers("nodes_falseleafs"),  integers("nodes_missing_value_tracks_true"),
    tensor("nodes_hitrates"),       tensor("membership_values"),   integers("leaf_targetids"),
    tensor("leaf_weights")};

constexpr Row kRows[] = {
    {"TreeEnsembleRegressor",
     1,
     1,
     1,
     regressor,
     {integer("n_targets"), text("aggregate_function", "SUM|AVERAGE|MIN|MAX"), integers("target_treeids"),
      integers("target_nodeids"), integers("target_ids"), reals("target_weights"), tensor("target_weights_as_tensor")},
     kMachineLearning,
     kNamedNodes},
    {"TreeEnsembleClassifier",
     1,
     1,
     {1, 2},
     classifier,
     {integers("classlabels_int64s").required(), integers("class_treeids"), integers("class_nodeids"),
      integers("class_ids"), reals("class_weights"), tensor("class_weights_as_tensor")},
     kMachineLearning,
     kNamedNodes},
    {"TreeEnsemble",
     5,
     1,
     1,
     ensemble,
     {integer("n_targets"), integer("aggregate_function", "0|1|2|3"), integer("post_transform", "0|1|2|3")},
     kMachineLearning,
     kListedNodes},
};

}  // namespace

Family trees_family() {
    return {"Decision trees", kRows};
}

}  // namespace tp::ops

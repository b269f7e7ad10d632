#include "editor/inspector/views/folds.hpp"

#include <algorithm>

#include "editor/inspector/probes/operands.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/editor/graph_models.hpp"
#include "tests/support/rig.hpp"

namespace {

using namespace tp;
using namespace tp::test;
using namespace tp::inspector;

ModelView opened(const Model& model) {
    const Bytes bytes = asset::encode(model);
    const tp_model_desc desc{sizeof(tp_model_desc), nullptr, bytes.data(), bytes.size()};
    const tp_model_view* view = nullptr;
    tensorpass::call(tp_inspect_open, &desc, &view);
    return {view, tp_inspect_free_model};
}

std::vector<std::string> titles(const Folds& folds, int group) {
    std::vector<std::string> all;
    for (const int child : folds.groups[group].children) all.push_back(folds.groups[child].title);
    return all;
}

/// Each operator reads one or two of the `reach` before it, and has a name with random scopes.
Model random_graph(int count, size_t reach) {
    std::mt19937 random(count);
    ModelBuilder m;
    std::vector<TensorIndex> made{m.input("x", {4})};
    const auto recent = [&] { return made[made.size() - 1 - random() % std::min(reach, made.size())]; };
    for (int i = 0; i < count; ++i) {
        const auto kind = random() % 5;
        made.push_back(kind == 0   ? m.op("Identity", {recent()})
                       : kind == 1 ? m.op("Relu", {recent()})
                       : kind == 2 ? m.op("Mul", {recent(), m.op("Exp", {m.scalar(1)})})
                                   : m.op("Add", {recent(), recent()}));
    }
    Model model = m.finish({made.back()});
    int scope = 0;
    for (Operator& op : model.graphs[0].operators) {
        scope += random() % 9 == 0 ? 1 : 0;
        if (count % 2 == 1) op.name = fmt::format("a{}//b{}/{}", scope / 7 % 3, scope % 4, op.name);
    }
    return model;
}

}  // namespace

TEST_CASE("groups nest, hold each operator once and in order, and have few parts") {
    for (const auto& [count, reach] : {std::pair(1, 1), {30, 1}, {400, 3}, {401, 3}, {3000, 40}, {3001, 3000}}) {
        const Catalogue catalogue(opened(random_graph(count, reach)));
        CAPTURE(catalogue.operators.size());
        const Folds folds(catalogue, 0);
        int misplaced = 0;
        for (int op = 0; op < std::ssize(catalogue.operators); ++op) {
            misplaced += std::ranges::count(folds.order, op) != (is_hidden(catalogue, op) ? 0 : 1);
            if (is_hidden(catalogue, op)) continue;
            for (const int tensor : reads_of(catalogue, catalogue.operators[op])) {
                const int writer = catalogue.facts[tensor].producer;
                misplaced += writer >= 0 && folds.position_of_operator.at(writer) >= folds.position_of_operator.at(op);
            }
        }
        int most_boxes = 0;
        for (const Folds::Group& group : folds.groups) {
            int boxes = group.end - group.first;
            int next = group.first;
            for (const int index : group.children) {
                const Folds::Group& child = folds.groups[index];
                misplaced += child.first < next || child.end > group.end;
                next = child.end;
                boxes -= child.end - child.first - 1;
            }
            most_boxes = std::max(most_boxes, boxes);
        }
        CHECK(misplaced == 0);
        CHECK(most_boxes <= 16);
    }
}

TEST_CASE("blocks are found by their repeats, and by their scopes") {
    const Catalogue plain(opened(residual_network(5, false)));
    const Folds repeats(plain, 0);
    REQUIRE(titles(repeats, 0) == std::vector<std::string>{"5 × block of 5"});
    CHECK(titles(repeats, 1).size() == 5);
    const Folds::Group& second = repeats.groups[repeats.group_of(6)];
    CHECK(second.title == "Block 2 of 5");
    CHECK(repeats.order[second.first] == 6);
    CHECK(repeats.order[second.end - 1] == 10);

    const Catalogue named(opened(residual_network(5, true)));
    const Folds scopes(named, 0);
    CHECK(titles(scopes, 0) == std::vector<std::string>{"5 alike: layers.0 to layers.4"});
    CHECK(scopes.groups[scopes.group_of(6)].title == "layers.1");
}

TEST_CASE("an input's role follows the operator's domain and version") {
    const auto role = [](const char* type, const char* domain, int version, uint32_t input) {
        return std::string(role_of({.type = type, .domain = domain, .version = version}, input));
    };
    CHECK(role("NonMaxSuppression", "", 11, 3) == "iou_threshold");
    CHECK(role("Resize", "", 10, 1) == "scales");
    CHECK(role("Resize", "", 11, 1) == "roi");
    CHECK(role("Attention", "", 23, 1) == "K");
    CHECK(role("Attention", "com.microsoft", 1, 1) == "weights");
    CHECK(role("Slice", "com.example", 1, 1).empty());
    CHECK(role("Loop", "", 21, 2).empty());
}

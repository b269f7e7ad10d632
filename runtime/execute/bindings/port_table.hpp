#pragma once

#include "runtime/execute/preparing/model_source.hpp"

namespace tp::execute {

/// The tensors that a host can reach on an instance, each of which is called a port. They are numbered inputs first,
/// then outputs, then the intermediates that are pinned for inspection.
class PortTable {
public:
    /// Which ports a search may find.
    enum Roles : uint8_t { kInputs = 1, kOutputs = 2, kAll = 3 };

    explicit PortTable(const ModelSource& source);

    size_t size() const { return tensors_.size(); }
    size_t input_count() const { return input_count_; }
    const Tensor& tensor(size_t port) const { return tensors_[port]; }
    const std::string& name(size_t port) const { return tensors_[port].name; }
    /// True for the input and for the output of a state pair.
    bool is_state(size_t port) const { return port < partners_.size() && partners_[port] != port; }
    /// The other port of a state pair.
    size_t partner(size_t port) const { return partners_[port]; }

    /// Refuses an unknown name, and lists the known ones.
    size_t find(std::string_view name, Roles roles) const;

protected:
    /// The number of inputs and outputs, without the pinned intermediates.
    size_t model_port_count() const { return by_name_.size(); }
    /// Whether some output becomes more than one input.
    bool feeds_several() const { return feeds_several_; }
    void replace_pinned(const std::vector<Tensor>& pinned);

private:
    std::pair<std::string_view, size_t> key_of(size_t port) const { return {name(port), port}; }

    size_t input_count_;
    std::vector<Tensor> tensors_;
    /// A port that is not state is its own partner.
    std::vector<size_t> partners_;
    bool feeds_several_ = false;
    /// The inputs and outputs, sorted by key_of().
    std::vector<size_t> by_name_;
};

}  // namespace tp::execute

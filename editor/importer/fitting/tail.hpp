#pragma once

#include <filesystem>

#include "editor/importer/edits/graph_writer.hpp"
#include "editor/importer/fitting/tails.hpp"

namespace tp::importer {

/// Gives the function that writes a tail its options and sources, and takes its results.
class Tail {
public:
    /// `items` are the options as typed, such as "k=5" and "normalise".
    Tail(Model& model, const TailKind& kind, std::span<const std::string_view> items, std::filesystem::path files);

    GraphWriter w;
    const std::filesystem::path folder;

    bool has(const std::string& option) const { return options_.contains(option); }
    std::string text(const std::string& option, const std::string& fallback = {}) const;
    int64_t integer(const std::string& option, int64_t fallback, int64_t least, int64_t most = kMaxElements) const;
    double real(const std::string& option, double fallback) const;
    /// Reads numbers that are separated by colons.
    std::vector<double> reals(const std::string& option, const std::vector<double>& fallback) const;

    /// Returns the tensor that an option names. The default is `fallback`, or else the first output that is not state.
    /// It stops being an output, and the results get its labels.
    TensorIndex source(const std::string& option = "of", std::optional<TensorIndex> fallback = std::nullopt);
    /// The number of labels that the sources have.
    int64_t class_count() const { return std::ssize(labels_); }

    /// Finds a tensor's shape for a batch of one. An extent that follows another free one is only an example.
    Shape shape_of(TensorIndex tensor) const;

    void add_result(const std::string& name, TensorIndex tensor, bool has_labels = false);

    /// Puts the results first among the outputs.
    void finish();

private:
    struct Result {
        std::string name;
        TensorIndex tensor;
        bool has_labels;
    };

    /// The model before any of the tail was written.
    Model before_;
    std::map<std::string, std::string> options_;
    Tensors sources_;
    std::vector<std::string> labels_;
    std::vector<Result> results_;
};

/// Picks the last position along an axis. If a dense layer writes `source`, as it does a language model's logits, the
/// position is picked before that layer.
TensorIndex write_last_position(GraphWriter& w, TensorIndex source, int64_t axis = 1);

// These are in detectors.cpp, generation.cpp, log_mel.cpp and free_batch.cpp.
void write_yolo_tail(Tail& tail);
void write_ssd_tail(Tail& tail);
void write_crops_tail(Tail& tail);
void write_generate_tail(Tail& tail);
void write_log_mel_head(Tail& head);
void write_batch_head(Tail& head);

}  // namespace tp::importer

#pragma once

#include <cmath>

#include "ports.hpp"
#include "view.hpp"

// Turns a tensor into what its view says that it means.
namespace tp::inspector {

/// A class with its score. In a mask, the score is the share of the picture that the class covers.
struct Match {
    /// -1 if there is no class.
    int64_t id = -1;
    /// NaN if there is no score.
    double score = NAN;
    std::string label;

    /// Returns the label, or "class 7", or "".
    std::string name() const;
};

/// Boxes and points are in the pixels of the model's input.
struct Box {
    double left = 0;
    double top = 0;
    double right = 0;
    double bottom = 0;
    Match match;
};

struct Point {
    double x = 0;
    double y = 0;
    bool shown = true;
};

struct Mask {
    int64_t width = 0;
    int64_t height = 0;
    /// For each cell, row by row, its class and how much of it is covered, from 0 to 1. Class 0 is the background.
    std::vector<int32_t> classes;
    std::vector<float> cover;
};

struct Result {
    View view;
    /// The tensor in the view's shape.
    Values values;
    std::span<const std::string> labels;
    /// The number of pictures in the batch, or of rows of classes. The members below describe the one that `item`
    /// gives.
    int64_t items = 1;
    int64_t item = 0;
    /// The input that the result lies on, if it lies on one, and its size.
    std::string picture;
    double width = 0;
    double height = 0;
    /// The best come first.
    std::vector<Box> boxes;
    std::vector<Match> matches;
    /// The points of each face, body or box.
    std::vector<std::vector<Point>> figures;
    Mask mask;
};

/// Throws std::invalid_argument, with a message for the user, if the view does not fit the tensor.
Result decode(const View& view, const Port& port, const Ports& ports, int64_t item = 0);

/// Returns an element's text, followed by its label if it is the number of a class that has one.
std::string number_text(const Result& result, int64_t index);

/// Describes a result in a few lines. Labels appear as they are, so escape the lines before printing them.
std::vector<std::string> summarise(const Result& result);

}  // namespace tp::inspector

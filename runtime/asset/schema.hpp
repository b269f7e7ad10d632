#pragma once

#include <string_view>
#include <tuple>

#include "runtime/model/model.hpp"

// The properties of each record. One line here serves both the reader and the writer. docs/reference/asset-format.md
// lists the same properties.
namespace tp::asset {

/// One property of a record. It is not written if it equals the member's default, and a missing property is read as
/// that default. The defaults in model.hpp are therefore part of the format.
template <typename Record, typename Value>
struct Property {
    std::string_view name;
    Value Record::*member;
    /// Whether a reader that does not know this property must refuse the file. Set it if skipping the property would
    /// change results.
    bool required;
};

template <typename Record, typename Value>
constexpr Property<Record, Value> optional(std::string_view name, Value Record::*member) {
    return {name, member, false};
}

template <typename Record, typename Value>
constexpr Property<Record, Value> required(std::string_view name, Value Record::*member) {
    return {name, member, true};
}

template <typename Record>
constexpr auto kSchema = nullptr;

// clang-format off
template <> inline constexpr auto kSchema<Dimension> = std::tuple{
    required("size", &Dimension::size),
    optional("symbol", &Dimension::symbol),
};

template <> inline constexpr auto kSchema<Quantisation> = std::tuple{
    required("kind", &Quantisation::kind),
    required("scales", &Quantisation::scales),
    required("zero_points", &Quantisation::zero_points),
    required("axis", &Quantisation::axis),
    required("block_size", &Quantisation::block_size),
    optional("real_min", &Quantisation::real_min),
    optional("real_max", &Quantisation::real_max),
    required("real_type", &Quantisation::real_type),
};

template <> inline constexpr auto kSchema<Tensor> = std::tuple{
    required("name", &Tensor::name),
    required("kind", &Tensor::kind),
    required("type", &Tensor::type),
    required("shape", &Tensor::shape),
    optional("layout", &Tensor::layout),
    required("quantisation", &Tensor::quantisation),
    required("offset", &Tensor::offset),
    required("size", &Tensor::size),
};

template <> inline constexpr auto kSchema<Attribute> = std::tuple{
    required("name", &Attribute::name),
    required("value", &Attribute::value),
};

template <> inline constexpr auto kSchema<Operator> = std::tuple{
    optional("name", &Operator::name),
    required("type", &Operator::type),
    required("domain", &Operator::domain),
    required("version", &Operator::version),
    required("inputs", &Operator::inputs),
    required("outputs", &Operator::outputs),
    required("attributes", &Operator::attributes),
};

template <> inline constexpr auto kSchema<Graph> = std::tuple{
    optional("name", &Graph::name),
    required("inputs", &Graph::inputs),
    required("outputs", &Graph::outputs),
    required("operators", &Graph::operators),
};

template <> inline constexpr auto kSchema<PinnedShape> = std::tuple{
    optional("input", &PinnedShape::input),
    optional("shape", &PinnedShape::shape),
};

template <> inline constexpr auto kSchema<ImageConvention> = std::tuple{
    required("layout", &ImageConvention::layout),
    required("bgr", &ImageConvention::bgr),
    required("luma", &ImageConvention::luma),
    required("flip", &ImageConvention::flip),
    required("hdr", &ImageConvention::hdr),
    required("colour_space", &ImageConvention::colour_space),
    required("scale", &ImageConvention::scale),
    required("mean", &ImageConvention::mean),
    required("deviation", &ImageConvention::deviation),
    required("fit", &ImageConvention::fit),
    required("multiple", &ImageConvention::multiple),
};

template <> inline constexpr auto kSchema<ImageSetting> = std::tuple{
    required("tensor", &ImageSetting::tensor),
    required("convention", &ImageSetting::convention),
};

template <> inline constexpr auto kSchema<StatePair> = std::tuple{
    required("output", &StatePair::output),
    required("input", &StatePair::input),
    required("batch_axis", &StatePair::batch_axis),
};

template <> inline constexpr auto kSchema<KeptOperator> = std::tuple{
    required("domain", &KeptOperator::domain),
    required("type", &KeptOperator::type),
};

template <> inline constexpr auto kSchema<Reservation> = std::tuple{
    required("symbol", &Reservation::symbol),
    required("capacity", &Reservation::capacity),
};

template <> inline constexpr auto kSchema<Shrinking> = std::tuple{
    optional("precision", &Shrinking::precision),
    optional("samples", &Shrinking::samples),
    optional("keep_float", &Shrinking::keep_float),
};

template <> inline constexpr auto kSchema<Fitting> = std::tuple{
    optional("appended", &Fitting::appended),
    optional("constants", &Fitting::constants),
    optional("tails", &Fitting::tails),
    optional("outputs", &Fitting::outputs),
    optional("heads", &Fitting::heads),
    optional("tokenizer", &Fitting::tokenizer),
};

template <> inline constexpr auto kSchema<ImportSettings> = std::tuple{
    optional("source_path", &ImportSettings::source_path),
    optional("source_hash", &ImportSettings::source_hash),
    optional("pinned_shapes", &ImportSettings::pinned_shapes),
    required("images", &ImportSettings::images),
    required("state_pairs", &ImportSettings::state_pairs),
    required("kept_operators", &ImportSettings::kept_operators),
    optional("shrinking", &ImportSettings::shrinking),
    optional("reservations", &ImportSettings::reservations),
    optional("fitting", &ImportSettings::fitting),
};

template <> inline constexpr auto kSchema<MetadataEntry> = std::tuple{
    optional("key", &MetadataEntry::key),
    optional("value", &MetadataEntry::value),
};

template <> inline constexpr auto kSchema<Labels> = std::tuple{
    optional("output", &Labels::output),
    optional("names", &Labels::names),
};

template <> inline constexpr auto kSchema<Metadata> = std::tuple{
    optional("entries", &Metadata::entries),
    optional("labels", &Metadata::labels),
    optional("notes", &Metadata::notes),
};

template <> inline constexpr auto kSchema<Model> = std::tuple{
    required("tensors", &Model::tensors),
    required("graphs", &Model::graphs),
    optional("settings", &Model::settings),
    optional("metadata", &Model::metadata),
};
// clang-format on

}  // namespace tp::asset

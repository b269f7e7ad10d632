#pragma once

#include "runtime/execute/bindings/ports.hpp"

// Checks of what the host has given against what a tensor or a plan needs. Each throws an error that names the tensor.
namespace tp::execute {

/// The size of a buffer of the host's. Refuses a number that is not the name of a buffer.
int64_t checked_buffer_size(Context& context, gl::Name buffer, const std::string& name);

/// Refuses data whose type or size is not the tensor's.
void require_match(const std::string& name, ElementType type, const Shape& shape, ElementType given, size_t bytes);

/// The place of a count in a buffer of the host's, or none for the buffer 0. Refuses one that the buffer does not hold.
graph::Attachment checked_count_place(Context& context, const std::string& name, gl::Name buffer, uint64_t offset);

/// Refuses a buffer of the host's that is too small.
void require_room(const std::string& name, const compile::Form& form, const Binding& binding);

/// Returns an extent that the GPU has counted, unless it lies outside the tensor. Only a faulty driver gives such a
/// one.
int64_t checked_count(int64_t count, const compile::Form& form);

/// Refuses an input that has been neither written nor bound.
void require_data(const Ports& ports);

/// Refuses a batch of pictures that has fewer layers or transforms than rows. `rows` are those that a crowd computes.
void require_pictures(const Ports& ports, std::optional<int64_t> rows);

/// Refuses bindings that are too small for the plan, that overlap, or whose objects the host has deleted or resized.
void require_fit(graph::Queue& queue, const Ports& ports, const compile::Plan& plan, const compile::RunSizes& sizes);

}  // namespace tp::execute

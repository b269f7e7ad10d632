#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <string_view>

namespace tp::importer {

/// Protobuf cannot parse a larger message.
constexpr uint64_t kMaxProtoBytes = (uint64_t{1} << 31) - 1;

/// Parses a message, and returns false if the bytes are damaged. It throws, before allocating anything, if there are
/// too many records or they nest too deeply.
bool parse_proto(std::string_view bytes, google::protobuf::Message& message);

}  // namespace tp::importer

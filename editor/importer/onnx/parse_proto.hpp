#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <string_view>

namespace tp::importer {

/// Protobuf cannot parse a larger message.
constexpr uint64_t kMaxProtoBytes = (uint64_t{1} << 31) - 1;

/// False if the bytes are damaged. Refuses too many or too deeply nested records before it allocates any.
bool parse_proto(std::string_view bytes, google::protobuf::Message& message);

}  // namespace tp::importer

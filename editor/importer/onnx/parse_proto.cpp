#include "editor/importer/onnx/parse_proto.hpp"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>

#include <tuple>

#include "runtime/model/error.hpp"
#include "runtime/model/validate.hpp"

namespace tp::importer {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;

/// The wire type is the low three bits of a field's tag. The two types for groups are left out, since ONNX has no
/// groups.
enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };

/// Walks through a message's fields as the parser would, to check them against the limits without storing any.
class Survey {
public:
    explicit Survey(std::string_view bytes)
        : stream_(reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size())) {
        std::ignore = stream_.PushLimit(static_cast<int>(bytes.size()));
    }

    bool message(const Descriptor& type) {
        while (!stream_.ExpectAtEnd()) {
            if (!field(type, stream_.ReadTag())) return false;
        }
        return true;
    }

private:
    bool field(const Descriptor& owner, uint32_t tag) {
        uint64_t ignored = 0;
        if (tag == 0) return false;
        switch (tag & 7) {
            case kVarint: return stream_.ReadVarint64(&ignored);
            case kFixed64: return stream_.Skip(8);
            case kFixed32: return stream_.Skip(4);
            case kSized: return record(owner.FindFieldByNumber(static_cast<int>(tag >> 3)));
            default: return false;
        }
    }

    bool record(const FieldDescriptor* known) {
        int size = 0;
        if (!stream_.ReadVarintSizeAsInt(&size) || size < 0 || size > stream_.BytesUntilLimit()) return false;
        if (++records_ > kMaxFileRecords) {
            fail(Fault::Unsupported, "the file is past the limit of {} nodes, tensors, attributes and names",
                 kMaxFileRecords);
        }
        if (known == nullptr || known->message_type() == nullptr) return stream_.Skip(size);
        const auto [outer_limit, depth_left] = stream_.IncrementRecursionDepthAndPushLimit(size);
        if (depth_left < 0) {
            fail(Fault::Unsupported,
                 "its records nest past the limit of {} levels, and subgraphs may nest {}; flatten its control flow",
                 CodedInputStream::GetDefaultRecursionLimit(), kMaxGraphDepth);
        }
        return message(*known->message_type()) && stream_.DecrementRecursionDepthAndPopLimit(outer_limit);
    }

    CodedInputStream stream_;
    size_t records_ = 0;
};

}  // namespace

bool parse_proto(std::string_view bytes, google::protobuf::Message& message) {
    return bytes.size() <= kMaxProtoBytes && Survey(bytes).message(*message.GetDescriptor()) &&
           message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace tp::importer

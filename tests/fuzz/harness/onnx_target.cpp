// Fuzzes the importer, from an ONNX file to an asset.
#include <tuple>

#include "editor/importer/onnx/convert.hpp"
#include "runtime/model/validate.hpp"
#include "tests/fuzz/harness/checks.hpp"
#include "tests/fuzz/harness/mutate_model.hpp"
#include "tests/fuzz/harness/seeds.hpp"
#include "tests/fuzz/harness/write_onnx.hpp"

namespace tp::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

/// A sparse tensor whose dense form is larger than this is not worth mutating.
constexpr size_t kMostMutatedBytes = size_t{1} << 16;

std::vector<File> seeds() {
    std::vector<File> files = graph_seeds();
    for (const Model& model : operator_seeds()) {
        onnx::ModelProto proto;
        write_onnx(model, proto);
        files.push_back(proto.SerializeAsString());
    }
    return files;
}

/// Changes one field of a message, or of a message inside it, using only protobuf's schema. This reaches what the
/// stored model cannot express: functions, sparse and external tensors, types, and clashing names.
class FieldMutation {
public:
    FieldMutation(Message& root, Random& random, const Scramble& scramble) : random_(random), scramble_(scramble) {
        collect(root);
    }

    void run() {
        Message& message = *random_.pick(messages_);
        const google::protobuf::Reflection& access = *message.GetReflection();
        std::vector<const FieldDescriptor*> present;
        access.ListFields(message, &present);
        const google::protobuf::Descriptor& type = *message.GetDescriptor();
        const FieldDescriptor* field = present.empty() || random_.one_in(4)
                                           ? type.field(static_cast<int>(random_.below(type.field_count())))
                                           : random_.pick(present);
        if (random_.one_in(8)) return access.ClearField(&message, field);
        if (!field->is_repeated()) return give(message, *field);
        const int size = access.FieldSize(message, field);
        give(message, *field);
        if (size == 0 || access.FieldSize(message, field) == size) return;
        access.SwapElements(&message, field, size, static_cast<int>(random_.below(size)));
        if (!random_.one_in(3)) access.RemoveLast(&message, field);
    }

private:
    void collect(Message& message) {
        messages_.push_back(&message);
        const google::protobuf::Reflection& access = *message.GetReflection();
        std::vector<const FieldDescriptor*> fields;
        access.ListFields(message, &fields);
        for (const FieldDescriptor* field : fields) {
            const bool is_text = field->cpp_type() == FieldDescriptor::CPPTYPE_STRING;
            if (!is_text && field->message_type() == nullptr) continue;
            if (!field->is_repeated()) {
                is_text ? texts_.push_back(access.GetString(message, field))
                        : collect(*access.MutableMessage(&message, field));
            }
            for (int i = 0; field->is_repeated() && i < access.FieldSize(message, field); ++i) {
                is_text ? texts_.push_back(access.GetRepeatedString(message, field, i))
                        : collect(*access.MutableRepeatedMessage(&message, field, i));
            }
        }
    }

    /// Sets a single field, or adds to a repeated one. A text or a message is usually copied from elsewhere in the
    /// file.
    void give(Message& message, const FieldDescriptor& field) {
        using Access = google::protobuf::Reflection;
        const Access& access = *message.GetReflection();
        const auto put = [&](auto set, auto add, auto value) {
            (access.*(field.is_repeated() ? add : set))(&message, &field, value);
        };
        switch (field.cpp_type()) {
            case FieldDescriptor::CPPTYPE_INT32:
                return put(&Access::SetInt32, &Access::AddInt32, static_cast<int32_t>(random_.below(28)) - 1);
            case FieldDescriptor::CPPTYPE_INT64: return put(&Access::SetInt64, &Access::AddInt64, random_.integer());
            case FieldDescriptor::CPPTYPE_UINT64: return put(&Access::SetUInt64, &Access::AddUInt64, random_.integer());
            case FieldDescriptor::CPPTYPE_FLOAT: return put(&Access::SetFloat, &Access::AddFloat, random_.real());
            case FieldDescriptor::CPPTYPE_DOUBLE: return put(&Access::SetDouble, &Access::AddDouble, random_.real());
            case FieldDescriptor::CPPTYPE_ENUM:
                return put(&Access::SetEnumValue, &Access::AddEnumValue,
                           static_cast<int>(random_.below(field.enum_type()->value_count())));
            case FieldDescriptor::CPPTYPE_STRING:
                return field.is_repeated() ? access.AddString(&message, &field, text())
                                           : access.SetString(&message, &field, text());
            case FieldDescriptor::CPPTYPE_MESSAGE: {
                const std::string copy = any_of_type(*field.message_type());
                std::ignore = (field.is_repeated() ? access.AddMessage(&message, &field)
                                                   : access.MutableMessage(&message, &field))
                                  ->ParseFromString(copy);
                return;
            }
            default: return;
        }
    }

    std::string text() {
        std::string chosen = random_.one_in(8) ? std::to_string(random_.integer()) : random_.pick(texts_);
        if (random_.one_in(4)) scramble_(chosen);
        return chosen;
    }

    std::string any_of_type(const google::protobuf::Descriptor& type) {
        std::vector<Message*> found = messages_;
        std::erase_if(found, [&](const Message* message) { return message->GetDescriptor() != &type; });
        return found.empty() ? "" : random_.pick(found)->SerializeAsString();
    }

    Random& random_;
    const Scramble& scramble_;
    std::vector<Message*> messages_;
    std::vector<std::string> texts_{""};
};

/// Mutates the graph as a stored model, without inlining functions or folding quantisation. Returns false if the graph
/// is not valid.
bool mutate_graph(onnx::ModelProto& proto, Random& random) {
    Model model;
    const bool valid = accepts([&] {
        importer::Expansion expansion;
        model = importer::convert(proto, model_path(), expansion);
        validate(model);
    });
    if (!valid || model.blob.size() > kMostMutatedBytes) return false;
    mutate_model(model, random);
    write_onnx(model, proto);
    return true;
}

void mutate(File& file, Random& random, const Scramble& scramble) {
    onnx::ModelProto proto;
    if (random.one_in(16) || !proto.ParseFromString(file)) return scramble(file);
    if (random.one_in(4) || !mutate_graph(proto, random)) FieldMutation(proto, random, scramble).run();
    file = proto.SerializeAsString();
}

}  // namespace

Target onnx_target() {
    return {imports, seeds, mutate};
}

}  // namespace tp::fuzz

#include "runtime/model/foreign_files.hpp"

#include <algorithm>
#include <array>

#include "runtime/model/file.hpp"

namespace tp {

std::optional<std::string> identify_foreign_file(std::span<const std::byte> bytes) {
    struct Signature {
        size_t offset;
        std::string_view magic;
        const char* advice;
    };
    static constexpr const char* kWebPage = "a web page; download the raw model file instead";
    static constexpr std::array kSignatures{
        Signature{0, kLfsMagic, "a Git LFS pointer; fetch the real file with `git lfs pull`"},
        Signature{0, "PK\x03\x04", "a zip archive, as a PyTorch checkpoint is; unpack it, or use torch.onnx.export"},
        Signature{0, "\x80\x02", "a pickled PyTorch checkpoint; make an ONNX file of it with torch.onnx.export"},
        Signature{4, "TFL3", "a TFLite model; make an asset of it with `tensorpass import`"},
        Signature{4, "ORTM", "an ONNX Runtime .ort model; use the .onnx file that it was made from"},
        Signature{0, "\x89HDF", "an HDF5 file, as a Keras model is; export the network to TFLite or ONNX"},
        Signature{0, "GGUF", "a GGUF model; export the network to ONNX"},
        Signature{8, "{\"", "a safetensors file, with weights but no graph; export the network to ONNX"},
        Signature{0, "\x93NUMPY", "a NumPy array; name the model's file instead"},
        Signature{0, "\x1f\x8b", "a gzip archive; unpack it first"},
        Signature{0, "<!DOCTYPE", kWebPage},
        Signature{0, "<!doctype", kWebPage},
        Signature{0, "<html", kWebPage},
    };
    const std::string_view text = as_text(bytes);
    if (text.empty()) return "the file is empty; copy or export it again";
    for (const Signature& signature : kSignatures) {
        if (text.substr(std::min(signature.offset, text.size())).starts_with(signature.magic)) {
            return fmt::format("this is {}", signature.advice);
        }
    }
    return std::nullopt;
}

}  // namespace tp

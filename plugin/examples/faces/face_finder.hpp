#pragma once

#include <array>
#include <cstdint>
#include <tensorpass.hpp>

// All of the example's inference. It needs nothing but Tensorpass, so you can copy this file into a game.
namespace tp::example {

/// Finds the faces in a texture, and the landmarks of each. The results stay on the GPU.
class FaceFinder {
public:
    /// The detector must have the importer's tail `crops`, and the landmark model a free batch named "faces". Each run
    /// writes the number of faces to `count_buffer`, as a uint32 at `count_offset`.
    FaceFinder(const tensorpass::Model& detector, const tensorpass::Model& landmarks, uint32_t count_buffer,
               uint64_t count_offset)
        : detector_(detector),
          landmarks_(landmarks),
          picture_(detector.inputs().at(0).name),
          crops_(landmarks.inputs().at(0).name),
          points_(landmarks.outputs().at(0).name) {
        most_faces_ = detector_.tensor("transforms").dims[0];
        detector_.bind_count("transforms", count_buffer, count_offset);
        landmarks_.set_length("faces", most_faces_);
        landmarks_.bind_length("faces", count_buffer, count_offset);
    }

    /// Looks at a 2D texture whose first row is the picture's top. It returns without waiting for the GPU.
    void find(uint32_t texture) {
        tp_texture_desc picture = TP_INIT(tp_texture_desc);
        picture.texture = texture;
        picture.flags = TP_TEXTURE_AREA;
        detector_.bind_texture(picture_, picture);
        detector_.enqueue();

        picture.flags = TP_TEXTURE_AREA | TP_TEXTURE_BATCH | TP_TEXTURE_TRANSFORMED;
        landmarks_.bind_texture(crops_, picture);
        mapping_ = detector_.mapping(picture_);
        tp_transform_desc crops = TP_INIT(tp_transform_desc);
        crops.buffer = transforms();
        crops.count = most_faces_;
        crops.mapping = mapping_.data();
        landmarks_.set_transform(crops_, crops);
        landmarks_.enqueue();
    }

    /// The buffer that has, for each face, the x, y and depth of each landmark, in the pixels of its crop.
    uint32_t points() { return landmarks_.buffer(points_).buffer; }
    /// The buffer that has, for each face, the transform from its crop's (u, v) to the detector's.
    uint32_t transforms() { return detector_.buffer("transforms").buffer; }
    /// The transform from the detector's (u, v) to the texture's texels.
    const std::array<float, 6>& mapping() const { return mapping_; }

    int64_t points_in_face() { return landmarks_.tensor(points_).bytes / sizeof(float[3]) / most_faces_; }
    /// The side of a crop in pixels. The third axis is one of its sides in either layout.
    int64_t crop_size() { return landmarks_.tensor(crops_).dims[2]; }

private:
    tensorpass::Instance detector_;
    tensorpass::Instance landmarks_;
    /// The names of the detector's input, and of the landmark model's input and output.
    std::string picture_;
    std::string crops_;
    std::string points_;
    int64_t most_faces_ = 0;
    std::array<float, 6> mapping_{};
};

}  // namespace tp::example

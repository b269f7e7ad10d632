#pragma once

#include <cstdint>

// What a shader has written is visible to a later access only after a memory barrier that names that kind of access.
namespace tp::gl {

/// A set of the bits below, whose values are GL's own.
using Barriers = uint32_t;

namespace barrier {
constexpr Barriers kVertices = 0x1;
constexpr Barriers kIndices = 0x2;
constexpr Barriers kUniforms = 0x4;
constexpr Barriers kTextureFetch = 0x8;
constexpr Barriers kImages = 0x20;
constexpr Barriers kIndirectCommands = 0x40;
constexpr Barriers kPixelBuffers = 0x80;
constexpr Barriers kTextureTransfers = 0x100;
constexpr Barriers kBufferTransfers = 0x200;
constexpr Barriers kFramebuffers = 0x400;
constexpr Barriers kStorage = 0x2000;
constexpr Barriers kPersistentMaps = 0x4000;
constexpr Barriers kAll = 0xFFFFFFFF;
}  // namespace barrier

}  // namespace tp::gl

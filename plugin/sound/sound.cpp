#include "plugin/sound/sound.hpp"

#include <fmt/format.h>
#include <samplerate.h>
#include <sndfile.hh>

#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>

namespace tp {
namespace {

/// A file in memory, for libsndfile to write.
struct MemoryFile {
    std::vector<std::byte> bytes;
    sf_count_t position = 0;

    static MemoryFile& of(void* self) { return *static_cast<MemoryFile*>(self); }
    static sf_count_t size(void* self) { return std::ssize(of(self).bytes); }
    static sf_count_t tell(void* self) { return of(self).position; }
    static sf_count_t seek(sf_count_t offset, int from, void* self) {
        return of(self).position = offset + (from == SEEK_SET ? 0 : from == SEEK_CUR ? tell(self) : size(self));
    }
    static sf_count_t write(const void* data, sf_count_t count, void* self) {
        of(self).bytes.resize(std::max(size(self), tell(self) + count));
        std::memcpy(of(self).bytes.data() + tell(self), data, count);
        of(self).position += count;
        return count;
    }
};

SndfileHandle open_sound(const std::string& path) {
    SndfileHandle file(path);
    if (file.error() != 0)
        throw std::runtime_error(fmt::format("cannot read the sound {:?}: {}", path, sf_strerror(nullptr)));
    return file;
}

SoundFacts facts_of(const SndfileHandle& file) {
    return {file.samplerate(), file.channels(), file.frames() == SF_COUNT_MAX ? 0 : file.frames()};
}

void require_length(const std::string& path, int64_t length, int rate) {
    constexpr int64_t kMostSeconds = 3600;
    constexpr int64_t kMostSamples = int64_t{1} << 28;
    if (length <= std::min(kMostSeconds * rate, kMostSamples)) return;
    throw std::runtime_error(fmt::format("the sound {:?} is longer than an hour, or 2^28 samples; cut it", path));
}

}  // namespace

SoundFacts sound_facts(const std::string& path) {
    return facts_of(open_sound(path));
}

Sound read_sound(const std::string& path, int channel) {
    constexpr sf_count_t kBlock = 4096;
    SndfileHandle file = open_sound(path);
    const SoundFacts facts = facts_of(file);
    require_length(path, facts.length, facts.rate);
    const int channels = facts.channels;
    if (channel < kAllChannels || channel >= channels)
        throw std::runtime_error(fmt::format("the sound {:?} has no channel {}", path, channel));
    Sound sound{{}, facts.rate};
    // A stream may not state its length, so this reads until it ends.
    std::vector<float> block(kBlock * channels);
    for (sf_count_t count = 0; (count = file.readf(block.data(), kBlock)) > 0;) {
        for (auto frame = block.begin(); frame != block.begin() + count * channels; frame += channels) {
            sound.samples.push_back(channel == kAllChannels
                                        ? std::accumulate(frame, frame + channels, 0.0F) / static_cast<float>(channels)
                                        : frame[channel]);
        }
        require_length(path, std::ssize(sound.samples), sound.rate);
    }
    return sound;
}

Sound resampled(Sound sound, int rate) {
    if (sound.rate == rate || sound.samples.empty()) return {std::move(sound.samples), rate};
    const double ratio = static_cast<double>(rate) / sound.rate;
    if (src_is_valid_ratio(ratio) == 0)
        throw std::runtime_error(fmt::format("a sound of {} Hz cannot be resampled to {} Hz", sound.rate, rate));
    Sound result{std::vector<float>(std::lround(static_cast<double>(sound.samples.size()) * ratio)), rate};
    SRC_DATA job{.data_in = sound.samples.data(),
                 .data_out = result.samples.data(),
                 .input_frames = static_cast<long>(sound.samples.size()),
                 .output_frames = static_cast<long>(result.samples.size()),
                 .src_ratio = ratio};
    if (const int code = src_simple(&job, SRC_SINC_MEDIUM_QUALITY, 1); code != 0)
        throw std::runtime_error(fmt::format("cannot resample the sound: {}", src_strerror(code)));
    return result;
}

std::vector<std::byte> encode_wav(const Sound& sound) {
    MemoryFile memory;
    SF_VIRTUAL_IO calls{MemoryFile::size, MemoryFile::seek, nullptr, MemoryFile::write, MemoryFile::tell};
    {
        SndfileHandle file(calls, &memory, SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, sound.rate);
        if (file.error() != 0)
            throw std::runtime_error(fmt::format("cannot encode the sound: {}", sf_strerror(nullptr)));
        file.command(SFC_SET_CLIPPING, nullptr, SF_TRUE);
        file.writef(sound.samples.data(), std::ssize(sound.samples));
    }
    return std::move(memory.bytes);
}

}  // namespace tp

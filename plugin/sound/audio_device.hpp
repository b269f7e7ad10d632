#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tp {

/// The default loudspeaker or microphone, as one channel of floats. If there is none, every call does nothing.
class AudioDevice {
public:
    AudioDevice(bool records, int rate);
    AudioDevice(const AudioDevice&) = delete;
    AudioDevice& operator=(const AudioDevice&) = delete;
    ~AudioDevice();

    bool exists() const { return device_ != 0; }

    void play(std::span<const float> samples) const;
    bool is_playing() const;

    void start_recording() const;
    std::vector<float> stop_recording() const;

private:
    uint32_t device_ = 0;
};

}  // namespace tp

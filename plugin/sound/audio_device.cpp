#include "plugin/sound/audio_device.hpp"

#include <SDL.h>

namespace tp {

AudioDevice::AudioDevice(bool records, int rate) {
    // SDL would otherwise take Ctrl+C for an event that nothing here reads.
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    if (SDL_InitSubSystem(SDL_INIT_AUDIO) != 0) return;
    const SDL_AudioSpec format{.freq = rate, .format = AUDIO_F32SYS, .channels = 1, .samples = 1024};
    device_ = SDL_OpenAudioDevice(nullptr, records ? 1 : 0, &format, nullptr, 0);
    if (!records) SDL_PauseAudioDevice(device_, 0);
}

AudioDevice::~AudioDevice() {
    SDL_CloseAudioDevice(device_);
    SDL_QuitSubSystem(SDL_INIT_AUDIO);
}

void AudioDevice::play(std::span<const float> samples) const {
    SDL_QueueAudio(device_, samples.data(), samples.size() * sizeof(float));
}

bool AudioDevice::is_playing() const {
    return SDL_GetQueuedAudioSize(device_) > 0;
}

void AudioDevice::start_recording() const {
    SDL_ClearQueuedAudio(device_);
    SDL_PauseAudioDevice(device_, 0);
}

std::vector<float> AudioDevice::stop_recording() const {
    SDL_PauseAudioDevice(device_, 1);
    std::vector<float> samples(SDL_GetQueuedAudioSize(device_) / sizeof(float));
    SDL_DequeueAudio(device_, samples.data(), samples.size() * sizeof(float));
    return samples;
}

}  // namespace tp

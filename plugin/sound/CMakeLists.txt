find_package(PkgConfig REQUIRED)
pkg_check_modules(tp_sound_libraries REQUIRED IMPORTED_TARGET GLOBAL sndfile samplerate)
add_library(tp_sound STATIC sound.cpp sound.hpp)
target_include_directories(tp_sound PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tp_sound PRIVATE PkgConfig::tp_sound_libraries tp_fmt)

# The loudspeaker and the microphone, for the editor and the talking example. The command line needs no SDL.
pkg_check_modules(tp_sdl QUIET IMPORTED_TARGET GLOBAL sdl2)
if(tp_sdl_FOUND)
  add_library(tp_audio STATIC EXCLUDE_FROM_ALL audio_device.cpp audio_device.hpp)
  target_include_directories(tp_audio PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(tp_audio PRIVATE PkgConfig::tp_sdl)
endif()

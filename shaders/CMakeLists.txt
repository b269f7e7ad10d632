# Embeds the GLSL of kernels/ and library/ as text. shaders.hpp looks a file up by its name, without the folder.
file(GLOB shader_files CONFIGURE_DEPENDS kernels/*.comp library/*.glsl)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${shader_files}" -DOUTPUT=embedded.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${shader_files} embed.cmake
  VERBATIM)
add_library(tp_shaders STATIC ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
target_include_directories(tp_shaders PUBLIC ${PROJECT_SOURCE_DIR})

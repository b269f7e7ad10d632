# The samples as assets, in assets/ of the build folder.
set(TENSORPASS_SAMPLE_DIR ${PROJECT_BINARY_DIR}/assets)
if(TARGET tensorpass_cli)
  file(GLOB samples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/*.onnx)
  file(MAKE_DIRECTORY ${TENSORPASS_SAMPLE_DIR})
  foreach(sample IN LISTS samples)
    get_filename_component(name ${sample} NAME_WE)
    add_custom_command(
      OUTPUT ${TENSORPASS_SAMPLE_DIR}/${name}.tpass
      COMMAND tensorpass_cli import assets/${name}.onnx -o ${TENSORPASS_SAMPLE_DIR}/${name}.tpass
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      DEPENDS tensorpass_cli ${sample}
      COMMENT "Importing assets/${name}.onnx"
      VERBATIM)
    list(APPEND sample_assets ${TENSORPASS_SAMPLE_DIR}/${name}.tpass)
  endforeach()
  add_custom_target(tensorpass_samples ALL DEPENDS ${sample_assets})
endif()

# Each shader becomes a string literal, which the target includes as "NAME.inc".
function(tensorpass_embed_shaders target)
  foreach(shader IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shader})
    file(READ ${shader} glsl)
    get_filename_component(name ${shader} NAME)
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"glsl(@glsl@)glsl\"\n" @ONLY)
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

add_subdirectory(common)

find_package(OpenGL REQUIRED COMPONENTS EGL)
add_executable(tensorpass-minimal minimal/main.c)
set_target_properties(tensorpass-minimal PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_definitions(tensorpass-minimal PRIVATE TENSORPASS_SAMPLE_DIR="${TENSORPASS_SAMPLE_DIR}")
target_link_libraries(tensorpass-minimal PRIVATE tensorpass OpenGL::EGL)

add_executable(tensorpass-crowd crowd/main.cpp)
tensorpass_embed_shaders(tensorpass-crowd crowd/crowd.glsl)
target_link_libraries(tensorpass-crowd PRIVATE tensorpass tp_example_host)

if(NOT TARGET tp_inspector)
  add_subdirectory(${PROJECT_SOURCE_DIR}/editor/inspector inspector)
endif()
add_executable(tensorpass-upscaler upscaler/main.cpp)
target_link_libraries(tensorpass-upscaler PRIVATE tensorpass tp_example_host tp_example_scene tp_inspector)

# What the examples and the editor share: the sample models, an animated scene to feed them, and screenshots.

# The build folder holds the samples and their assets in the same place, relative to the programs, as an installation does.
set(TENSORPASS_SAMPLE_DIR ${PROJECT_BINARY_DIR}/share/tensorpass/samples)
file(GLOB samples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/assets/*.onnx)
add_custom_target(tensorpass_samples ALL)
foreach(sample IN LISTS samples)
  cmake_path(GET sample STEM name)
  configure_file(${sample} ${TENSORPASS_SAMPLE_DIR}/${name}.onnx COPYONLY)
  if(TENSORPASS_TOOLS)
    tensorpass_import_model(tensorpass_samples ${sample} OUTPUT ${TENSORPASS_SAMPLE_DIR}/${name}.tpass)
  endif()
endforeach()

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

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
tensorpass_check_includes("${sources}" "demo;model")
add_library(tp_demo STATIC ${sources})
tensorpass_embed_shaders(tp_demo scene_common.glsl scene.vert scene.frag)
target_include_directories(tp_demo PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tp_demo PUBLIC tp_glad PRIVATE tp_model PkgConfig::stb)

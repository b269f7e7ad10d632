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

add_subdirectory(common)

add_executable(tensorpass-upscaler upscaler/main.cpp)
target_link_libraries(tensorpass-upscaler PRIVATE tensorpass tp_example_host tp_example_scene)

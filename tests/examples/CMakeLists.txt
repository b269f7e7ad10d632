if(TENSORPASS_EXAMPLES)
  tensorpass_suite(tp_example_host tp_headless tp_asset tp_ops tp_json)
  target_compile_definitions(test_examples PRIVATE
    TENSORPASS_PROGRAM_DIR="$<TARGET_FILE_DIR:tensorpass-upscaler>"
    TENSORPASS_SAMPLE_DIR="${PROJECT_BINARY_DIR}/share/tensorpass/samples")
  add_dependencies(test_examples tensorpass-minimal tensorpass-upscaler tensorpass-crowd tensorpass-faces
                   tensorpass_cli tensorpass_samples)
  if(TARGET tensorpass-osg)
    add_dependencies(test_examples tensorpass-osg)
  endif()
endif()

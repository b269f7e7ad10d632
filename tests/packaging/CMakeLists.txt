if(TENSORPASS_INSTALL AND TENSORPASS_EXAMPLES)
  add_test(NAME packaging COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaged.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(packaging PROPERTIES LABELS slow TIMEOUT 2400 COST 1) # It starts first, so that it does not end alone.
endif()
if(TENSORPASS_EDITOR)
  add_test(NAME packaging.editor_alone COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/editor_alone.sh)
endif()

if(TENSORPASS_INSTALL AND TENSORPASS_EXAMPLES)
  add_test(NAME packaging COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaged.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(packaging PROPERTIES LABELS slow TIMEOUT 2400 COST 1) # It starts first, so that it does not end alone.
endif()
# packaged.sh builds this in a project of its own. The target here gives the linter its flags.
if(TARGET tp_minimal_platform)
  add_library(tp_own_context_host OBJECT EXCLUDE_FROM_ALL host/own_context.c)
  target_link_libraries(tp_own_context_host PRIVATE tensorpass tp_minimal_platform)
endif()
if(TENSORPASS_EDITOR)
  add_test(NAME packaging.editor_alone COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/editor_alone.sh)
endif()

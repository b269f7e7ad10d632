# The Python package, from its sources and against this build's libraries. The builds with sanitizers or another C++
# runtime, which an interpreter cannot load, have no install rules.
function(has_test_modules result python)
  execute_process(COMMAND ${python} -c "import moderngl, numpy, onnx, PIL" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

if(TENSORPASS_INSTALL)
  find_program(TENSORPASS_TEST_PYTHON python3 HINTS /usr/bin VALIDATOR has_test_modules)
  if(TENSORPASS_TEST_PYTHON)
    add_test(NAME python COMMAND ${TENSORPASS_TEST_PYTHON} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
    set(environment PYTHONPATH=${PROJECT_SOURCE_DIR}/plugin/bindings/python TENSORPASS_PREFIX=${PROJECT_BINARY_DIR}
                    TENSORPASS_SHARED_DIR=${TENSORPASS_SHARED_DIR} CC=${CMAKE_C_COMPILER})
    set_tests_properties(python PROPERTIES ENVIRONMENT "${environment}")
  else()
    add_test(NAME python COMMAND ${CMAKE_COMMAND} -E echo "No python3 has moderngl, numpy, onnx and PIL")
    set_tests_properties(python PROPERTIES SKIP_REGULAR_EXPRESSION "No python3")
  endif()
endif()

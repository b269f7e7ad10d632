find_package(doctest REQUIRED)

set(TENSORPASS_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH
    "Folder of public models and conformance suites; tests that need it are skipped without it")

file(GLOB shared_models CONFIGURE_DEPENDS ${TENSORPASS_SHARED_DIR}/models)

add_library(tp_test_main STATIC support/main.cpp)
target_link_libraries(tp_test_main PUBLIC doctest::doctest)
target_include_directories(tp_test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tp_test_main PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  TENSORPASS_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TENSORPASS_SHARED_DIR="${TENSORPASS_SHARED_DIR}")
# Test bodies are long and run once, so optimising them only slows the build.
target_compile_options(tp_test_main PUBLIC $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
tensorpass_precompiled(tp_test_precompiled HEADERS doctest/doctest.h nlohmann/json.hpp random LINKS tp_test_main tp_json)

# tensorpass_suite(target...): makes test_FOLDER from the current folder's sources, linked with the targets.
# Cases in doctest's test suite "slow" become a test of their own with the label "slow", which the quick run leaves out.
# Where cases are skipped for want of the shared folder, a skipped test stands for them in CTest's summary.
function(tensorpass_suite)
  get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(test_${name} PRIVATE tp_test_main ${ARGN})
  tensorpass_use_precompiled(tp_test_precompiled test_${name})
  add_test(NAME ${name} COMMAND test_${name} --test-suite-exclude=slow)
  set(text "")
  foreach(source IN LISTS sources)
    file(READ ${source} part)
    string(APPEND text "${part}")
  endforeach()
  if(text MATCHES "(TEST_SUITE|test_suite)\\(\"slow\"\\)")
    add_test(NAME ${name}.slow COMMAND test_${name} --test-suite=slow)
    set_tests_properties(${name}.slow PROPERTIES LABELS slow TIMEOUT 2400)
  endif()
  if(NOT shared_models AND text MATCHES "lacks_shared|TENSORPASS_SHARED_DIR")
    set(skipped ${name}.cases_that_need_the_shared_folder)
    add_test(NAME ${skipped} COMMAND ${CMAKE_COMMAND} -E echo "There are no models in ${TENSORPASS_SHARED_DIR}")
    set_tests_properties(${skipped} PROPERTIES SKIP_REGULAR_EXPRESSION "no models")
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

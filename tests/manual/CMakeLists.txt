# Each C or C++ block of the manual becomes PAGE_N.inc, which a source here must include. A block that follows a line
# <!-- from FILE --> must instead be an excerpt of that file.
file(GLOB pages ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
file(REMOVE ${CMAKE_CURRENT_BINARY_DIR}/blocks.txt)
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  file(READ ${page} text)
  set(number 0)
  while(text MATCHES "(<!-- from ([^ ]+) -->)?\n```(c|cpp)\n(([^`]|`[^`])*)```(.*)")
    math(EXPR number "${number} + 1")
    set(code "${CMAKE_MATCH_4}")
    set(text "${CMAKE_MATCH_6}")
    file(APPEND ${CMAKE_CURRENT_BINARY_DIR}/blocks.txt "${name}_${number}.inc ${CMAKE_MATCH_2}\n")
    file(CONFIGURE OUTPUT ${name}_${number}.inc CONTENT "@code@" @ONLY)
  endwhile()
endforeach()

if(TENSORPASS_EXAMPLES)
  tensorpass_suite(tp_test_host tp_inspector tensorpass::text)
  target_sources(test_manual PRIVATE c_blocks.c)
  set_source_files_properties(c_blocks.c PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  target_include_directories(test_manual PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(test_manual PRIVATE TENSORPASS_BLOCK_DIR="${CMAKE_CURRENT_BINARY_DIR}"
                             TENSORPASS_SAMPLE_DIR="${PROJECT_BINARY_DIR}/share/tensorpass/samples"
                             TENSORPASS_PROGRAM="$<TARGET_FILE:tensorpass_cli>")
  add_dependencies(test_manual tensorpass_samples tensorpass_cli)
endif()

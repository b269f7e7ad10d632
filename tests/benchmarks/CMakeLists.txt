# Built with the tests, and never run by them.
add_library(tp_benchmark_context MODULE context.cpp)
target_link_libraries(tp_benchmark_context PRIVATE tp_headless)

if(TARGET tp_demo)
  foreach(name budget hitches suppression)
    add_executable(tensorpass-${name} ${name}.cpp)
    target_link_libraries(tensorpass-${name} PRIVATE tensorpass::text tp_importer tp_demo tp_headless)
  endforeach()
endif()

if(TARGET tp_editor)
  add_executable(tensorpass-editor-speed editor.cpp)
  target_link_libraries(tensorpass-editor-speed PRIVATE tp_editor)
endif()

# Built with the tests, and never run by them.
find_package(nlohmann_json REQUIRED)
add_executable(tensorpass-conv-rate conv_rate.cpp)
target_link_libraries(tensorpass-conv-rate PRIVATE tensorpass tp_asset tp_glad tp_headless nlohmann_json::nlohmann_json)

add_library(tp_benchmark_context MODULE context.cpp)
target_link_libraries(tp_benchmark_context PRIVATE tp_headless)

if(TARGET tp_example_gl)
  foreach(name budget hitches)
    add_executable(tensorpass-${name} ${name}.cpp)
    target_link_libraries(tensorpass-${name} PRIVATE tensorpass tp_importer tp_example_gl tp_headless)
  endforeach()
endif()

if(TARGET tp_editor)
  add_executable(tensorpass-editor-speed editor.cpp)
  target_link_libraries(tensorpass-editor-speed PRIVATE tp_editor)
endif()

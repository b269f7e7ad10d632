# Built with the tests, and never run by them.
find_package(nlohmann_json REQUIRED)
add_executable(tensorpass-conv-rate conv_rate.cpp)
target_link_libraries(tensorpass-conv-rate PRIVATE tensorpass tp_asset tp_glad tp_headless nlohmann_json::nlohmann_json)

add_library(tp_benchmark_context MODULE context.cpp)
target_link_libraries(tp_benchmark_context PRIVATE tp_headless)

find_package(CLI11 REQUIRED)
find_package(glfw3 REQUIRED)

add_library(tp_example_host STATIC options.cpp window.cpp)
target_link_libraries(tp_example_host PUBLIC tp_demo tp_imgui PRIVATE tp_headless glfw CLI11::CLI11 ${CMAKE_DL_LIBS})

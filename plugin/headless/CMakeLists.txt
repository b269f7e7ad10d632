# For programs and tests with no window. The plugin itself never links it.
find_package(OpenGL REQUIRED COMPONENTS EGL)
add_library(tp_headless STATIC headless_context.cpp)
target_include_directories(tp_headless PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tp_headless PRIVATE OpenGL::EGL)

add_library(tp_headless STATIC headless_context.cpp egl.cpp wgl.cpp)
target_include_directories(tp_headless PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tp_headless PRIVATE ${CMAKE_DL_LIBS})

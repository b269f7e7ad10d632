# This folder is also a project of its own, for an installed Tensorpass.
cmake_minimum_required(VERSION 3.20)
project(tensorpass-minimal C)

if(NOT TARGET tensorpass::tensorpass)
  find_package(tensorpass 1.0 REQUIRED)
endif()

add_library(tp_minimal_platform STATIC platform.c)
target_include_directories(tp_minimal_platform PUBLIC .)
if(WIN32)
  target_link_libraries(tp_minimal_platform PRIVATE opengl32 gdi32 shell32)
else()
  find_package(OpenGL REQUIRED COMPONENTS EGL)
  target_link_libraries(tp_minimal_platform PRIVATE OpenGL::EGL)
endif()

add_executable(tensorpass-minimal main.c)
set_target_properties(tensorpass-minimal PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(tensorpass-minimal PRIVATE tensorpass::tensorpass tp_minimal_platform)

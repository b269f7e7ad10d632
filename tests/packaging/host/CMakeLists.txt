# A game in C, as a user would set it up. The scripts beside this folder copy it out of the checkout, with its sources.
cmake_minimum_required(VERSION 3.25)
project(game C)

if(GIT_URL)
  enable_language(CXX)
  include(FetchContent)
  FetchContent_Declare(tensorpass GIT_REPOSITORY "${GIT_URL}" GIT_TAG "${GIT_TAG}")
  FetchContent_MakeAvailable(tensorpass)
elseif(SUBDIRECTORY)
  enable_language(CXX)
  add_subdirectory("${SUBDIRECTORY}" tensorpass)
else()
  find_package(tensorpass 1.0 REQUIRED)
endif()

add_subdirectory(minimal)
tensorpass_import_model(tensorpass-minimal "models/crowd policy.onnx" OUTPUT assets/policy.tpass
                        OPTIONS --shape observation=1x10)

add_executable(own_context own_context.c)
target_link_libraries(own_context PRIVATE tensorpass::tensorpass tp_minimal_platform)

foreach(library tensorpass tensorpass_static)
  add_executable(release_${library} release_1_0.c surface.c)
  target_link_libraries(release_${library} PRIVATE tensorpass::${library} tp_minimal_platform)
endforeach()
if(WIN32)
  target_link_options(release_tensorpass_static PRIVATE -static)
endif()

if(INSPECTOR)
  enable_language(CXX)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui)
  add_library(panels SHARED)
  target_link_libraries(panels PRIVATE tensorpass::inspector tensorpass::tensorpass PkgConfig::imgui)
  target_link_options(panels PRIVATE LINKER:--no-undefined)
endif()

# tensorpass::inspector adds this folder's sources to the target that links it, which supplies Dear ImGui and one of the
# two Tensorpass libraries.
if(NOT TARGET tensorpass::inspector)
  find_package(Threads REQUIRED)
  file(GLOB_RECURSE tensorpass_inspector_sources "${CMAKE_CURRENT_LIST_DIR}/*.cpp")
  add_library(tensorpass::inspector INTERFACE IMPORTED GLOBAL)
  target_sources(tensorpass::inspector INTERFACE ${tensorpass_inspector_sources})
  target_include_directories(tensorpass::inspector INTERFACE "${CMAKE_CURRENT_LIST_DIR}/include")
  target_compile_features(tensorpass::inspector INTERFACE cxx_std_20)
  target_link_libraries(tensorpass::inspector INTERFACE Threads::Threads)
endif()

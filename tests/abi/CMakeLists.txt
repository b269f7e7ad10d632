add_library(tp_text_surface OBJECT text_surface.c)
target_link_libraries(tp_text_surface PRIVATE tensorpass::text)

tensorpass_suite(tensorpass tp_asset tp_ops)
target_compile_definitions(test_abi PRIVATE TENSORPASS_TEXT_LIBRARY="$<TARGET_FILE:tensorpass_text>")
add_dependencies(test_abi tp_text_surface tensorpass_text)
target_compile_definitions(test_abi PRIVATE TENSORPASS_LIBRARY="$<TARGET_FILE:tensorpass>" TENSORPASS_VERSION="${PROJECT_VERSION}")

if(TARGET tp_minimal_platform)
  foreach(library tensorpass tensorpass_static)
    add_executable(release_1_0_${library} release_1_0.c surface.c)
    set_target_properties(release_1_0_${library} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(release_1_0_${library} PRIVATE ${library} tp_minimal_platform)
    add_test(NAME abi.${library} COMMAND release_1_0_${library} ${CMAKE_CURRENT_SOURCE_DIR}/assets)
  endforeach()
endif()

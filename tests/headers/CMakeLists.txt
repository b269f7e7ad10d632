tensorpass_suite(tp_test_rig)
set_source_files_properties(no_exceptions.cpp PROPERTIES COMPILE_OPTIONS -fno-exceptions SKIP_PRECOMPILE_HEADERS ON)

add_test(NAME headers.warnings COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/warnings.sh ${CMAKE_C_COMPILER} clang)

if(TARGET tp_inspector)
  # A host compiles the panels against its own Dear ImGui, which it may have configured so.
  file(GLOB_RECURSE panels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/editor/inspector/*.cpp)
  add_test(NAME headers.imgui
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DIMGUI_DEFINE_MATH_OPERATORS
                   -DIMGUI_DISABLE_OBSOLETE_FUNCTIONS -DIMGUI_DISABLE_OBSOLETE_KEYIO -isystem ${IMGUI_INCLUDE_DIR}
                   "-I$<JOIN:$<TARGET_PROPERTY:PkgConfig::stb,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
                   -I${PROJECT_SOURCE_DIR}/plugin/include ${panels}
           COMMAND_EXPAND_LISTS)
  set_tests_properties(headers.imgui PROPERTIES LABELS slow)
endif()

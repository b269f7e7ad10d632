# The monitored host that tests of the plugin share.
add_library(tp_test_rig STATIC
  gl_monitor.cpp gl_replay.cpp hazards.cpp inexact_rig.cpp rig.cpp shared_hazards.cpp shared_logging.cpp)
# Unlike the rest of the tests' code, this replays millions of events.
set_source_files_properties(shared_hazards.cpp PROPERTIES
  COMPILE_OPTIONS $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O2> SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(tp_test_rig PUBLIC tp_test_main tensorpass tp_glad tp_headless tp_importer)

# Pictures, textures and small models, for hosts that use them.
add_library(tp_test_host STATIC host.cpp)
target_link_libraries(tp_test_host PUBLIC tp_test_rig)
tensorpass_use_precompiled(tp_test_precompiled tp_test_rig tp_test_host)

add_library(tp_test_allocations OBJECT allocations.cpp)
target_include_directories(tp_test_allocations PUBLIC ${PROJECT_SOURCE_DIR})

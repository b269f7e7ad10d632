# The monitored host that tests of the plugin share.
add_library(tp_test_rig STATIC gl_monitor.cpp gl_replay.cpp hazards.cpp rig.cpp)
target_link_libraries(tp_test_rig PUBLIC tp_test_main tensorpass tp_glad tp_headless tp_importer)

tensorpass_suite(tp_graph)

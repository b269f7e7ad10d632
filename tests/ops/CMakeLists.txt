tensorpass_suite(tp_ops tp_importer)

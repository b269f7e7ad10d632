tensorpass_suite(tp_importer onnx)

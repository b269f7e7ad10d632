tensorpass_suite(tp_asset)

/* On a laptop with two GPUs, NVIDIA's and AMD's drivers give OpenGL the faster one if the program exports these. */
#ifdef _WIN32
__declspec(dllexport) unsigned long NvOptimusEnablement = 1;
__declspec(dllexport) int AmdPowerXpressRequestHighPerformance = 1;
#endif

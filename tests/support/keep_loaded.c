// Preloaded by "./run test memory". GLFW unloads the driver before a program ends, and LeakSanitizer would then take
// all that the driver's globals point to for leaks.
int dlclose(void* library) {
    (void)library;
    return 0;
}

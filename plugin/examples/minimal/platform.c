#include "platform.h"

#include <stdlib.h>

#ifdef _WIN32

#include <windows.h>

/* wglCreateContext gives the newest version that is compatible with OpenGL 1. */
int open_gl(void) {
    const PIXELFORMATDESCRIPTOR format = {sizeof format, 1, PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL, PFD_TYPE_RGBA, 32};
    HDC device = GetDC(CreateWindowW(L"STATIC", L"", WS_POPUP, 0, 0, 1, 1, NULL, NULL, NULL, NULL));
    if (!SetPixelFormat(device, ChoosePixelFormat(device, &format), &format)) return 0;
    HGLRC gl = wglCreateContext(device);
    return gl != NULL && wglMakeCurrent(device, gl);
}

/* opengl32.dll has the functions of OpenGL 1.1, and the driver has the rest. */
void (*load_gl(const char* name))(void) {
    const PROC old = GetProcAddress(GetModuleHandleW(L"opengl32.dll"), name);
    return (void (*)(void))(old != NULL ? old : wglGetProcAddress(name));
}

/* argv is in the user's code page, which may lack the path's letters. */
const char* utf8_argument(char** argv, int index) {
    int count;
    const wchar_t* wide = CommandLineToArgvW(GetCommandLineW(), &count)[index];
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    argv[index] = malloc(size);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, argv[index], size, NULL, NULL);
    return argv[index];
}

#else

#include <EGL/egl.h>
#include <EGL/eglext.h>

static int open_api(EGLenum api, EGLint major, EGLint minor) {
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, major, EGL_CONTEXT_MINOR_VERSION, minor, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(api)) return 0;
    EGLContext gl = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    return gl != EGL_NO_CONTEXT && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl);
}

/* Small boards have only OpenGL ES. */
int open_gl(void) {
    return open_api(EGL_OPENGL_API, 4, 3) || open_api(EGL_OPENGL_ES_API, 3, 1);
}

void (*load_gl(const char* name))(void) {
    return eglGetProcAddress(name);
}

const char* utf8_argument(char** argv, int index) {
    return argv[index];
}

#endif

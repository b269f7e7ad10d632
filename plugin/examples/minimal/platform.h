/* What a game has already, for Linux and for Windows: an OpenGL context, its loader, and text as UTF-8. */
#ifndef PLATFORM_H
#define PLATFORM_H

/* Makes a context current, with nothing on screen. Gives 0 if it cannot. */
int open_gl(void);

void (*load_gl(const char* name))(void);

/* The text lasts until the program ends. */
const char* utf8_argument(char** argv, int index);

#endif

/* Stands in for what a game already has, on Linux and Windows: an OpenGL context, its loader, and UTF-8 text. */
#ifndef PLATFORM_H
#define PLATFORM_H

/* Makes a context current, with nothing on screen. Gives 0 if it cannot. */
int open_gl(void);

void (*load_gl(const char* name))(void);

/* The text lasts until the program ends. */
const char* utf8_argument(char** argv, int index);

#endif

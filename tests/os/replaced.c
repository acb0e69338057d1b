/* A plugin that is built twice, with the same instructions but frames of different sizes. */
#include "frames.h"

shape enter;

void enter(callback *next, void *context) {
    char buffer[FRAME_SIZE];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    next(context);
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

/* Functions with frames of many shapes. Each calls `next(context)` once and then returns. */
#ifndef TESTS_OS_FRAMES_H
#define TESTS_OS_FRAMES_H

typedef void callback(void *context);
typedef void shape(callback *next, void *context);

enum {
    SHAPES = 7
};

/* frames.c is compiled once for each of these. */
extern shape *const shapes_unoptimized[SHAPES];
extern shape *const shapes_with_frame_pointers[SHAPES];
extern shape *const shapes_without_frame_pointers[SHAPES];

#endif

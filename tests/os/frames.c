#include "frames.h"

#include <alloca.h>
#include <stddef.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile size_t unknown = 200;

static void plain(callback *next, void *context) {
    next(context);
    KEEP(context);
}

static void large(callback *next, void *context) {
    char buffer[40000];
    KEEP(buffer);
    next(context);
    KEEP(buffer);
}

static void with_alloca(callback *next, void *context) {
    char *buffer = alloca(unknown);
    KEEP(buffer);
    next(context);
    KEEP(buffer);
}

static void realigned(callback *next, void *context) {
    _Alignas(128) char buffer[128];
    KEEP(buffer);
    next(context);
    KEEP(buffer);
}

static void realigned_with_alloca(callback *next, void *context) {
    _Alignas(128) char fixed[128];
    char *buffer = alloca(unknown);
    KEEP(fixed);
    KEEP(buffer);
    next(context);
    KEEP(fixed);
}

/* Holds so many values across the call that one of them may be in the frame pointer's register. */
static void many_registers(callback *next, void *context) {
    size_t a = unknown, b = unknown, c = unknown, d = unknown, e = unknown, f = unknown;
    next(context);
    KEEP(a * b + c * d + e * f * unknown);
    KEEP(a ^ b ^ c ^ d ^ e ^ f);
}

/* The call comes after an epilogue, so its row is one that was remembered and restored. */
static void after_an_early_return(callback *next, void *context) {
    char buffer[64];
    KEEP(buffer);
    if (__builtin_expect(unknown == 0, 1))
        return;
    next(context);
    KEEP(buffer);
}

shape *const TABLE[SHAPES] = {plain,
                              large,
                              with_alloca,
                              realigned,
                              realigned_with_alloca,
                              many_registers,
                              after_an_early_return};

/* The types that the tests share, and a log of their deaths. */
#ifndef TESTS_CLANG_MODEL_H
#define TESTS_CLANG_MODEL_H

#include "support/support.h"

#include <arcrt/block.h>

/* The ids of the nodes and the plain objects that have died, as characters, in order. Those whose
 * id is 0 are only counted. */
extern char deaths[64];
size_t death_count(void);
void note_death(char id);

/* An ordinary arcrt object. */
typedef struct Plain {
    arc_header arc;
    char id;
    void *next;
} Plain;
ARC_DECLARE(Plain);

Plain *plain_new(char id);

/* A Node to managed code, and a plain pointer to the rest. */
#ifdef __OBJC__
@class Node;
typedef Node Result;
#else
typedef void Result;
#endif

/* Callers and callees that clang's optimizer cannot see into, and that have no ARC. */
void use(const void *value);
void *call_without_arc(Result *(*function)(void));
Result *same_without_arc(void *value);

/* Fails unless Debug's report has `text` in it, and `cycle` objects are on cycles. Release has no
 * report, and must say so. */
void expect_cycle(size_t cycle, const char *text);

#ifdef __OBJC__
#include <arcrt/clang.h>

typedef void (^Action)(void);
typedef char (^Getter)(void);

ARC_STRUCT(Node, char id; unsigned bits : 3; long shift; Action action; _Alignas(16) Node * child;
           __weak Node * parent; id any; Node * pair[2]; __weak Action weak_action;
           void (*at_death)(Node *););

Node *node_new(char id);
Node *same(Node *node);
Action kept(Action action);

/* Keeps a local to the end of its scope, which clang does not otherwise promise. */
#define HELD __attribute__((objc_precise_lifetime, unused))
#endif

/* Ends a file of tests, and adds them to the one program. */
void add_tests(const TTest *const *tests, size_t count);
#define TESTS(...)                                                                                 \
    __attribute__((constructor)) static void add_these(void) {                                     \
        const TTest *const tests[] = {__VA_ARGS__};                                                \
        add_tests(tests, sizeof tests / sizeof(void *));                                           \
    }

#endif

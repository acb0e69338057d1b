/* What arc-leaks and its helper agree on. They are built together. */
#ifndef ARC_DBG_CLI_OUTSIDE_PLAN_H
#define ARC_DBG_CLI_OUTSIDE_PLAN_H

#include "diag/os/roots.h"

/* The helper's arguments are the numbers of these descriptors. It writes a snapshot to the last. */
enum {
    HELPER_IMAGE,
    HELPER_PLAN,
    HELPER_PIPE,
    HELPER_DESCRIPTORS
};

/* Its exit statuses. */
typedef enum helper_status {
    HELPER_DONE,
    HELPER_CRASHED,
    HELPER_IN_THE_WAY = 10, /* its own memory is at an address that the target uses */
    HELPER_CANNOT_MAP,
    HELPER_OTHER_BUILD, /* the target's runtime has other variables than its own */
    HELPER_NO_HEAP,     /* a core file lacks some of the runtime's heap */
    HELPER_NO_MEMORY
} helper_status;

/* The start of the plan's file. In the file, each pointer is an offset from there. */
typedef struct helper_plan {
    arc_os_frozen frozen;
    uintptr_t runtime;
    bool watched;
    bool from_core;
} helper_plan;

#endif

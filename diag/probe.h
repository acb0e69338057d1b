/* Reading memory that may no longer be mapped, such as a leaked object's descriptor. */
#ifndef DIAG_PROBE_H
#define DIAG_PROBE_H

#include "diag/types.h"

/* All zero is ready for use. */
typedef struct diag_probe {
    int pipe[2];
    bool open;
} diag_probe;

/* Copies at most 4096 bytes, and returns false if they cannot be read. */
bool diag_probe_read(diag_probe *probe, void *to, const void *from, size_t size);

bool diag_probe_is_static(diag_probe *probe, const void *address);

/* Whether the descriptor and its bases are as they were, and their hooks' code is still mapped. */
bool diag_descriptor_remains(diag_probe *probe, const diag_type *type);

void diag_probe_close(diag_probe *probe);

#endif

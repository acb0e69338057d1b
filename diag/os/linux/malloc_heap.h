/* Finding the blocks of malloc, for survey.c. malloc_heap.c knows glibc's, and malloc_musl.c
 * musl's. */
#ifndef DIAG_OS_LINUX_MALLOC_HEAP_H
#define DIAG_OS_LINUX_MALLOC_HEAP_H

#include "diag/os/roots.h"

void arc_survey_add(arc_os_survey *self, arc_os_extents *list, arc_os_extent extent);

/* Adds the blocks of private, anonymous memory: malloc's, and one for each stretch between those.
 * `is_break` says that the memory is the heap that brk extends. */
void arc_survey_anonymous(arc_os_survey *self, uintptr_t start, uintptr_t end, bool is_break);

/* Adds the blocks that lie between a module's variables and the end of their last page. */
void arc_survey_after_variables(arc_os_survey *self, uintptr_t start, uintptr_t end);

/* Once all roots and blocks are known: marks as freed the blocks that wait in malloc's caches. */
void arc_survey_caches(arc_os_survey *self);

#endif

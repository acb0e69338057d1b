/* Finding the blocks of glibc's malloc, for survey.c. */
#ifndef ARC_OS_LINUX_INSPECT_MALLOC_HEAP_H
#define ARC_OS_LINUX_INSPECT_MALLOC_HEAP_H

#include "arc/os/survey.h"

void arc_survey_add(arc_os_survey *self, arc_os_extents *list, arc_os_extent extent);

/* Adds the blocks of private, anonymous memory: malloc's, and one for each stretch between those.
 * `is_break` says that the memory is the heap that brk extends. */
void arc_survey_anonymous(arc_os_survey *self, uintptr_t start, uintptr_t end, bool is_break);

/* Once all roots and blocks are known: marks as freed the blocks that wait in malloc's caches. */
void arc_survey_caches(arc_os_survey *self);

#endif

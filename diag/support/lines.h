/* Text files with one entry to a line, as people save them: with any line ending, a byte order
 * mark, blank lines, stray spaces, and comments from # on. A backslash keeps a # in the entry. */
#ifndef ARC_DBG_SUPPORT_LINES_H
#define ARC_DBG_SUPPORT_LINES_H

#include <stdbool.h>
#include <stdio.h>

typedef struct arc_dbg_line_reader {
    const char *line_name;     /* for messages, as in "bad suppression line" */
    const char *contents_name; /* as in "cannot read the suppressions" */

    /* Takes one entry, which is not empty and may be changed. Returns what is wrong, or NULL. */
    const char *(*take)(void *context, char *entry, size_t line);
    void *context;
} arc_dbg_line_reader;

/* Each bad line is named on `errors`, by `name` and number. Returns how many were bad. */
size_t arc_dbg_parse_lines(arc_dbg_line_reader reader, const char *text, size_t size,
                           const char *name, FILE *errors);

/* The same for a file of at most 16 MiB. One that cannot be read counts as one bad line. */
size_t arc_dbg_load_lines(arc_dbg_line_reader reader, const char *path, FILE *errors);

#define ARC_DBG_BLANKS " \t"

/* Reads a decimal number and moves past it. False if there is none, or it is too large. */
bool arc_dbg_read_count(char **cursor, size_t *count);

#endif

#include "diag/support/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE = 16 << 20,
    MAX_MESSAGES = 20
};

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* A byte order mark may start any line, since users concatenate these files. */
static char *entry_in(char *line) {
    if (strncmp(line, BYTE_ORDER_MARK, 3) == 0)
        line += 3;
    line += strspn(line, ARC_DBG_BLANKS);
    char *end = line;
    while (*end && *end != '#')
        end += *end == '\\' && end[1] ? 2 : 1;
    while (end > line && strchr(ARC_DBG_BLANKS, end[-1]))
        end--;
    *end = '\0';
    return line;
}

static const char *read_line(arc_dbg_line_reader reader, const char *start, size_t length,
                             size_t number) {
    if (memchr(start, '\0', length))
        return "it holds a zero byte; the file must be UTF-8";
    char *line = strndup(start, length);
    if (!line)
        return "out of memory";
    char *entry = entry_in(line);
    const char *problem = *entry ? reader.take(reader.context, entry, number) : NULL;
    free(line);
    return problem;
}

size_t arc_dbg_parse_lines(arc_dbg_line_reader reader, const char *text, size_t size,
                           const char *name, FILE *errors) {
    size_t bad = 0;
    for (size_t start = 0, number = 1; start < size; number++) {
        size_t end = start;
        while (end < size && text[end] != '\n' && text[end] != '\r')
            end++;
        const char *problem = read_line(reader, text + start, end - start, number);
        if (problem && ++bad <= MAX_MESSAGES)
            (void)fprintf(errors, "arcrt: %s:%zu: bad %s line: %s\n", name, number,
                          reader.line_name, problem);
        start = end + (end + 1 < size && text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
    }
    if (bad > MAX_MESSAGES)
        (void)fprintf(errors, "arcrt: %s: %zu more bad lines\n", name, bad - MAX_MESSAGES);
    return bad;
}

size_t arc_dbg_load_lines(arc_dbg_line_reader reader, const char *path, FILE *errors) {
    FILE *file = fopen(path, "re");
    char *text = file ? malloc(MAX_FILE + 1) : NULL;
    size_t size = text ? fread(text, 1, MAX_FILE + 1, file) : 0;
    size_t bad = 1;
    if (!text || ferror(file))
        (void)fprintf(errors, "arcrt: cannot read the %s in %s: %s\n", reader.contents_name, path,
                      strerror(errno));
    else if (size > MAX_FILE)
        (void)fprintf(errors, "arcrt: the %s in %s exceed the limit of 16 MiB\n",
                      reader.contents_name, path);
    else
        bad = arc_dbg_parse_lines(reader, text, size, path, errors);
    free(text);
    if (file)
        (void)fclose(file);
    return bad;
}

bool arc_dbg_read_count(char **cursor, size_t *count) {
    const char *start = *cursor;
    *count = 0;
    for (; **cursor >= '0' && **cursor <= '9'; ++*cursor)
        if (__builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, **cursor - '0', count))
            return false;
    return *cursor > start;
}

/* The command line, by which a merged report names a process. */
#include "diag/os/inspect.h"

#include "diag/os/linux/procfs.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_COMMAND = 1024
};

#define NEEDS_NO_QUOTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%"

static char *put_argument(char *out, const char *argument) {
    if (*argument && !argument[strspn(argument, NEEDS_NO_QUOTES)])
        return stpcpy(out, argument);
    *out++ = '\'';
    for (; *argument; argument++)
        out = stpcpy(out, *argument == '\'' ? "'\\''" : (char[]){*argument, '\0'});
    return stpcpy(out, "'");
}

char *arc_os_command_line(void) {
    char text[LONGEST_COMMAND];
    long length = arc_read_text(AT_FDCWD, "/proc/thread-self/cmdline", text, sizeof text);
    /* Quoting makes at most four characters of one. */
    char *command = length > 0 ? malloc(4 * ((size_t)length + 1) + sizeof " ...") : NULL;
    if (!command)
        return NULL;
    char *out = command;
    for (const char *argument = text; argument < text + length; argument += strlen(argument) + 1)
        out = put_argument(stpcpy(out, out == command ? "" : " "), argument);
    if (length == sizeof text - 1)
        memcpy(out, " ...", sizeof " ...");
    return command;
}

#include "diag/support/options.h"

#include <string.h>

#define SEPARATORS ": \t\r\n"

/* A choice among `words`, or else a number up to `most`, or else text. */
typedef struct option {
    const char *name;
    size_t offset;
    const char *words[7]; /* ended by NULL */
    unsigned most;
} option;

static const option known[] = {
    {"format",
     offsetof(arc_dbg_options, format),
     {"text", "json", "dot", "github", "heapsnapshot", "pprof"},
     0},
    {"color", offsetof(arc_dbg_options, color), {"auto", "always", "never"}, 0},
    {"log_path", offsetof(arc_dbg_options, log_path), {NULL}, 0},
    {"exitcode", offsetof(arc_dbg_options, exitcode), {NULL}, 255},
    {"suppressions", offsetof(arc_dbg_options, suppressions), {NULL}, 0},
    {"baseline", offsetof(arc_dbg_options, baseline), {NULL}, 0},
    {"write_baseline", offsetof(arc_dbg_options, write_baseline), {NULL}, 0},
    {"stack_depth", offsetof(arc_dbg_options, stack_depth), {NULL}, ARC_DBG_MAX_STACK_DEPTH},
    {"quiescent", offsetof(arc_dbg_options, quiescent), {NULL}, 1},
    {"lost_only", offsetof(arc_dbg_options, lost_only), {NULL}, 1},
    {"history", offsetof(arc_dbg_options, history), {NULL}, 0},
    {"watch", offsetof(arc_dbg_options, watch), {NULL}, 1},
    {"stats", offsetof(arc_dbg_options, stats), {NULL}, 1},
};

enum {
    KNOWN = sizeof known / sizeof *known,
    MAX_NAME = 32,
    MAX_SHOWN = 80
};

/* Copies the next option without its quotes. Returns what is wrong with it, or NULL. */
static const char *read_item(const char **cursor, char *item, size_t size) {
    const char *at = *cursor;
    size_t length = 0;
    char quote = 0;
    for (; *at && (quote || !strchr(SEPARATORS, *at)); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote ? 0 : *at);
        else if (length < size - 1)
            item[length++] = *at;
    }
    item[length] = '\0';
    *cursor = at;
    return quote ? "its quote is not closed" : NULL;
}

static bool set(arc_dbg_options *options, const option *which, const char *value, char *why,
                size_t size) {
    void *member = (char *)options + which->offset;
    size_t length = strlen(value);
    const char *const *words = which->words;
    if (words[0]) {
        for (unsigned i = 0; words[i]; i++) {
            if (strcmp(value, words[i]) == 0) {
                *(unsigned *)member = i;
                return true;
            }
        }
        size_t used = (size_t)snprintf(why, size, "the value must be %s", words[0]);
        for (unsigned i = 1; words[i] && used < size; i++)
            used += (size_t)snprintf(why + used, size - used, "%s %s", words[i + 1] ? "," : " or",
                                     words[i]);
    } else if (which->most) {
        unsigned long number = strtoul(value, NULL, 10);
        if (length > 0 && strspn(value, "0123456789") == length && number <= which->most) {
            *(unsigned *)member = (unsigned)number;
            return true;
        }
        (void)snprintf(why, size, "the value must be a number from 0 to %u", which->most);
    } else if (length > 0 && length < ARC_DBG_MAX_VALUE) {
        memcpy(member, value, length + 1);
        return true;
    } else {
        (void)snprintf(why, size, "the value must have from 1 to %d bytes", ARC_DBG_MAX_VALUE - 1);
    }
    return false;
}

static bool apply(arc_dbg_options *options, const char *item, char *why, size_t size) {
    size_t name_length = strcspn(item, "=");
    for (const option *which = known; which < known + KNOWN; which++) {
        if (strlen(which->name) != name_length || strncmp(which->name, item, name_length) != 0)
            continue;
        return set(options, which, item + name_length + (item[name_length] == '='), why, size);
    }
    size_t used = (size_t)snprintf(why, size, "unknown option; the options are");
    for (size_t i = 0; i < KNOWN && used < size; i++)
        used += (size_t)snprintf(why + used, size - used, "%s %s", i ? "," : "", known[i].name);
    return false;
}

size_t arc_dbg_options_parse(arc_dbg_options *options, const char *text, FILE *errors) {
    memset(options, 0, sizeof *options);
    options->stack_depth = 8;
    size_t bad = 0;
    for (const char *at = text ? text : ""; *(at += strspn(at, SEPARATORS));) {
        char item[MAX_NAME + ARC_DBG_MAX_VALUE];
        char why[320];
        const char *problem = read_item(&at, item, sizeof item);
        if (!problem && apply(options, item, why, sizeof why))
            continue;
        (void)fprintf(errors, "arcrt: ARC_OPTIONS: ignoring \"%.*s\": %s\n", MAX_SHOWN, item,
                      problem ? problem : why);
        bad++;
    }
    return bad;
}

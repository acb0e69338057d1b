/* Whatever ARC_OPTIONS holds, the values stay in range; and a quoted path comes through intact. */
#include "fuzz.h"

#include "diag/support/options.h"

static arc_dbg_options options;

static size_t parse(const char *text) {
    complaints said;
    size_t bad = arc_dbg_options_parse(&options, text, listen_for(&said));
    require_complaints_for(&said, bad);
    assert(options.format <= ARC_FORMAT_PPROF && options.exitcode <= 255);
    assert(options.stack_depth <= ARC_DBG_MAX_STACK_DEPTH && options.quiescent <= 1);
    assert(memchr(options.log_path, 0, sizeof options.log_path));
    assert(memchr(options.suppressions, 0, sizeof options.suppressions));
    assert(memchr(options.history, 0, sizeof options.history));
    return bad;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    assert(text);
    parse(text);
    char *quoted = NULL;
    if (!strchr(text, '\'') && asprintf(&quoted, "log_path='%s':exitcode=7", text) > 0) {
        bool fits = *text && strlen(text) < ARC_DBG_MAX_VALUE;
        assert(parse(quoted) == !fits && options.exitcode == 7);
        assert(strcmp(options.log_path, fits ? text : "") == 0);
        free(quoted);
    }
    free(text);
    return 0;
}

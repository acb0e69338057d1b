/* What the formats share. */
#include "diag/analysis/model.h"

#include "diag/track/state.h"

#include <unistd.h>

static void write_in(arc_diag_format format, const arc_dbg_report *report, bool color, FILE *out) {
    if (format == ARC_FORMAT_JSON)
        arc_dbg_write_json(report, out);
    else if (format == ARC_FORMAT_DOT)
        arc_dbg_write_dot(report, out);
    else
        arc_dbg_write_text(report, color, out);
}

/* In one piece if there is memory: stderr has no buffer, and other processes may share it. */
void arc_dbg_write(const arc_dbg_report *report, arc_diag_format format, FILE *out) {
    bool color = arc_dbg_wants_color(out);
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (memory)
        write_in(format, report, color, memory);
    bool whole = memory && !ferror(memory);
    if (memory && fclose(memory) == 0 && whole && text)
        (void)fwrite(text, 1, size, out);
    else
        write_in(format, report, color, out);
    free(text);
}

bool arc_dbg_wants_color(FILE *out) {
    if (arc_dbg_settings.color != ARC_DBG_COLOR_AUTO)
        return arc_dbg_settings.color == ARC_DBG_COLOR_ALWAYS;
    const char *no_color = getenv("NO_COLOR");
    return !(no_color && *no_color) && isatty(fileno(out));
}

arc_dbg_size_text arc_dbg_format_size(size_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes >= 10240 && unit < 3; unit++)
        bytes = (bytes + 512) / 1024;
    arc_dbg_size_text size;
    (void)snprintf(size.text, sizeof size.text, "%zu %s", bytes, units[unit]);
    return size;
}

/* What the formats share. */
#include "diag/model.h"

void diag_write(const diag_report *report, arc_diag_format format, FILE *out) {
    flockfile(out);
    if (format == ARC_FORMAT_JSON)
        diag_write_json(report, out);
    else if (format == ARC_FORMAT_DOT)
        diag_write_dot(report, out);
    else
        diag_write_text(report, out);
    funlockfile(out);
}

diag_size_text diag_format_size(size_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes >= 10240 && unit < 3; unit++)
        bytes = (bytes + 512) / 1024;
    diag_size_text size;
    (void)snprintf(size.text, sizeof size.text, "%zu %s", bytes, units[unit]);
    return size;
}

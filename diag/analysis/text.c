/* Copying names and details from the snapshot into the report. */
#include "diag/analysis/stages.h"

#include <stdarg.h>

/* The length of the UTF-8 sequence that starts here, or 0 if none does. Only the second byte tells
 * an overlong sequence or a surrogate. */
static size_t sequence_length(const unsigned char *at) {
    if (*at < 0x80)
        return 1;
    size_t length = (size_t)__builtin_clz(~((unsigned)*at << 24));
    if (*at < 0xC2 || length > 6 || (*at == 0xED && at[1] > 0x9F) ||
        (length > 2 && !(*at & 0x7F >> length) && at[1] < 0x80 + (0x100 >> length)))
        return 0;
    for (size_t i = 1; i < length; i++)
        if ((at[i] & 0xC0) != 0x80)
            return 0;
    return length;
}

const char *arc_dbg_text(arc_dbg_analysis *self, const char *bytes) {
    char *text = ARC_DBG_NEW(self, char, strlen(bytes) + 1);
    char *to = text;
    for (const unsigned char *at = (const unsigned char *)bytes; *at;) {
        size_t length = sequence_length(at);
        /* Unicode ends at F4 8F BF BF. */
        if (at[0] > 0xF4 || (at[0] == 0xF4 && at[1] > 0x8F))
            memset(to, '?', length);
        else
            memcpy(to, at, length);
        to += length;
        at += length ? length : 1;
    }
    return text;
}

char *arc_dbg_format(arc_dbg_analysis *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = ARC_DBG_NEW(self, char, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *arc_dbg_text_of(arc_dbg_analysis *self, arc_dbg_string string) {
    const char *text = arc_dbg_map_get(&self->texts, string);
    if (!text) {
        text = arc_dbg_text(self, arc_dbg_string_at(self->snapshot, string));
        arc_dbg_require_memory(
            self, arc_dbg_map_put(&self->arena, &self->texts, string, (void *)(uintptr_t)text));
    }
    return text;
}

const char *arc_dbg_step_name(arc_dbg_analysis *self, uint32_t step) {
    const arc_dbg_snapshot *snapshot = self->snapshot;
    arc_dbg_step_row row = snapshot->steps.items[step];
    if (!self->step_names[step])
        self->step_names[step] =
            arc_dbg_text(self, arc_dbg_format(self, "%s.%s", arc_dbg_string_at(snapshot, row.type),
                                              arc_dbg_string_at(snapshot, row.field)));
    return self->step_names[step];
}

const char *arc_dbg_label(arc_dbg_analysis *self, uint32_t node) {
    const arc_dbg_object *object = arc_dbg_object_at(&self->graph, node);
    return object->label ? arc_dbg_text_of(self, object->label) : NULL;
}

arc_dbg_frames arc_dbg_frames_of(arc_dbg_analysis *self, uint32_t site) {
    const arc_dbg_snapshot *snapshot = self->snapshot;
    arc_dbg_source *source = self->request.source;
    arc_dbg_frames frames = {0};
    if (site == ARC_DBG_NONE)
        return frames;
    if (source && !snapshot->sites.items[site].resolved) {
        source->add_frames(source, site);
        arc_dbg_require_memory(self, !snapshot->failed);
    }
    arc_dbg_rows rows = snapshot->sites.items[site].frames;
    for (uint32_t i = 0; i < rows.count; i++) {
        arc_dbg_frame_row row = snapshot->frames.items[rows.first + i];
        const char *path = arc_dbg_text_of(self, row.path);
        const char *function = arc_dbg_text_of(self, row.function);
        *ARC_DBG_PUSH(self, frames) =
            (arc_dbg_frame){function,
                            path,
                            arc_dbg_file_name(path),
                            row.line,
                            row.directory ? arc_dbg_text_of(self, row.directory) : NULL,
                            row.module ? arc_dbg_text_of(self, row.module) : NULL,
                            row.offset};
    }
    return frames;
}

#include "diag/analysis/analysis.h"

#include "diag/track/state.h"
#include "diag/track/threads.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>

#define NO_CONVERTER ((iconv_t)-1)

void arc_dbg_require_memory(arc_dbg_analysis *self, bool enough) {
    if (!enough)
        longjmp(self->no_memory, 1);
}

void *arc_dbg_need(arc_dbg_analysis *self, void *memory) {
    arc_dbg_require_memory(self, memory != NULL);
    return memory;
}

const char *arc_dbg_text(arc_dbg_analysis *self, const char *bytes) {
    if (self->to_utf8 == NO_CONVERTER)
        self->to_utf8 = iconv_open("UTF-8//IGNORE", "UTF-8");
    arc_dbg_require_memory(self, self->to_utf8 != NO_CONVERTER);
    size_t left = strlen(bytes);
    size_t room = left;
    char *text = ARC_DBG_NEW(self, char, room + 1);
    char *from = (char *)(uintptr_t)bytes;
    char *to = text;
    (void)iconv(self->to_utf8, &from, &left, &to, &room);
    /* glibc's UTF-8 has 31 bits, and Unicode's ends at F4 8F BF BF. */
    for (unsigned char *at = (unsigned char *)text; *at; at++)
        if (at[0] > 0xF4 || (at[0] == 0xF4 && at[1] > 0x8F))
            memset(at, '?', (size_t)__builtin_clz(~((unsigned)at[0] << 24)));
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

void arc_dbg_clean_frames(arc_dbg_analysis *self, arc_dbg_frames *frames) {
    for (arc_dbg_frame *frame = frames->items; frame && frame < frames->items + frames->count;
         frame++) {
        frame->function = arc_dbg_text(self, frame->function);
        frame->path = arc_dbg_text(self, frame->path);
        frame->file = basename(frame->path);
    }
}

arc_dbg_frames arc_dbg_frames_of(arc_dbg_analysis *self, uint32_t site) {
    arc_dbg_frames frames;
    arc_dbg_require_memory(self, arc_dbg_symbolize(&self->symbols, arc_dbg_site_at(site), &frames));
    arc_dbg_clean_frames(self, &frames);
    return frames;
}

const char *arc_dbg_step_name(arc_dbg_analysis *self, uint32_t step) {
    arc_dbg_atom *atom = arc_dbg_atom_at(&self->names, step);
    if (!atom->value) {
        const char *name =
            arc_dbg_format(self, "%s.%s", atom->bytes, atom->bytes + strlen(atom->bytes) + 1);
        atom->value = (void *)(uintptr_t)arc_dbg_text(self, name);
    }
    return atom->value;
}

const char *arc_dbg_label(arc_dbg_analysis *self, uint32_t index) {
    const arc_dbg_node *node = &self->graph.nodes[index];
    const arc_dbg_type *type = arc_dbg_record_type(node->record);
    char label[128] = "";
    if (node->readable && type->describe)
        type->describe(node->object, label, sizeof label);
    label[sizeof label - 1] = '\0';
    return label[0] ? arc_dbg_text(self, label) : NULL;
}

static void count_classes(arc_dbg_analysis *self) {
    arc_diag_counts *counts = &self->report.counts;
    size_t *const of_class[] = {[ARC_DBG_GARBAGE] = &counts->held_by_cycle,
                                [ARC_DBG_ROOTED] = &counts->rooted,
                                [ARC_DBG_UNEXAMINED] = &counts->unexamined,
                                [ARC_DBG_OUTSTANDING] = &counts->outstanding,
                                [ARC_DBG_CYCLE] = &counts->cycle};
    for (uint32_t i = 0; i < self->graph.count; i++) {
        if (self->graph.nodes[i].record->serial >= self->request.since) {
            ++*of_class[self->graph.nodes[i].class];
            counts->live++;
        }
    }
}

static bool run(arc_dbg_analysis *self) {
    if (setjmp(self->no_memory))
        return false;
    if (self->request.since <= arc_dbg_fork_serial)
        self->request.since = arc_dbg_fork_serial + 1;
    self->request.quiescent |= arc_dbg_settings.quiescent;
    self->others_run =
        !self->request.quiescent && arc_dbg_live_count() > 0 && arc_dbg_other_threads_run();
    arc_dbg_build_graph(self);
    arc_dbg_classify(self);
    if (self->others_run)
        arc_dbg_confirm(self);
    arc_dbg_find_components(self);
    if (self->request.subject) {
        arc_dbg_explain_holder(self);
        return true;
    }
    count_classes(self);
    arc_dbg_collect_findings(self);
    for (size_t i = 0; i < self->problems.all.count; i++)
        *ARC_DBG_PUSH(self, self->report.problems) =
            arc_dbg_text(self, self->problems.all.items[i]->bytes);
    self->report.has_stats = arc_dbg_settings.stats;
    self->report.stats = arc_dbg_stats_now();
    return true;
}

arc_dbg_analysis *arc_dbg_analyze(arc_dbg_request request) {
    arc_dbg_start();
    int saved_errno = errno;
    arc_dbg_analysis *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->request = request;
    self->symbols.arena = &self->arena;
    self->to_utf8 = NO_CONVERTER;
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    arc_dbg_lock();
    bool finished = run(self);
    arc_dbg_symbols_close(&self->symbols);
    arc_dbg_probe_close(&self->probe);
    if (self->to_utf8 != NO_CONVERTER)
        iconv_close(self->to_utf8);
    arc_dbg_unlock();
    pthread_setcancelstate(cancellation, NULL);
    if (!finished)
        arc_dbg_analysis_free(self);
    errno = saved_errno;
    return finished ? self : NULL;
}

void arc_dbg_analysis_free(arc_dbg_analysis *analysis) {
    if (analysis)
        arc_dbg_arena_free_all(&analysis->arena);
    free(analysis);
}

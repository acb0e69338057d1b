#include "diag/analysis.h"

#include "diag/state.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NO_CONVERTER ((iconv_t)-1)

/* A cycle that other threads could reach must look the same in this many snapshots. */
enum {
    SNAPSHOTS = 3,
    PAUSE_NANOSECONDS = 2000000
};

void *diag_need(diag_analysis *self, void *memory) {
    if (!memory)
        longjmp(self->no_memory, 1);
    return memory;
}

const char *diag_text(diag_analysis *self, const char *bytes) {
    if (self->to_utf8 == NO_CONVERTER)
        self->to_utf8 = iconv_open("UTF-8//IGNORE", "UTF-8");
    diag_need(self, self->to_utf8 == NO_CONVERTER ? NULL : self);
    size_t left = strlen(bytes);
    size_t room = left;
    char *text = DIAG_NEW(self, char, room + 1);
    char *from = (char *)(uintptr_t)bytes;
    char *to = text;
    (void)iconv(self->to_utf8, &from, &left, &to, &room);
    /* glibc's UTF-8 has 31 bits, and Unicode's ends at F4 8F BF BF. */
    for (unsigned char *at = (unsigned char *)text; *at; at++)
        if (at[0] > 0xF4 || (at[0] == 0xF4 && at[1] > 0x8F))
            memset(at, '?', (size_t)__builtin_clz(~((unsigned)at[0] << 24)));
    return text;
}

char *diag_format(diag_analysis *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = DIAG_NEW(self, char, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void diag_clean_frames(diag_analysis *self, diag_frames *frames) {
    for (diag_frame *frame = frames->items; frame && frame < frames->items + frames->count;
         frame++) {
        frame->function = diag_text(self, frame->function);
        frame->path = diag_text(self, frame->path);
        frame->file = basename(frame->path);
    }
}

diag_frames diag_frames_of(diag_analysis *self, uint32_t site) {
    diag_frames frames;
    diag_need(self, diag_symbolize(&self->symbols, diag_site_at(site), &frames) ? self : NULL);
    diag_clean_frames(self, &frames);
    return frames;
}

const char *diag_step_name(diag_analysis *self, uint32_t step) {
    diag_atom *atom = diag_atom_at(&self->names, step);
    if (!atom->value) {
        const char *name =
            diag_format(self, "%s.%s", atom->bytes, atom->bytes + strlen(atom->bytes) + 1);
        atom->value = (void *)(uintptr_t)diag_text(self, name);
    }
    return atom->value;
}

const char *diag_label(diag_analysis *self, uint32_t index) {
    const diag_node *node = &self->graph.nodes[index];
    const diag_type *type = diag_record_type(node->record);
    char label[128] = "";
    if (node->readable && type->describe)
        type->describe(node->object, label, sizeof label);
    label[sizeof label - 1] = '\0';
    return label[0] ? diag_text(self, label) : NULL;
}

/* ---- Confirming what was read while other threads ran ---- */

typedef struct suspect {
    const arc_header *object;
    uint64_t fingerprint;
} suspect;

typedef DIAG_VECTOR(suspect) suspects;

static uint64_t fingerprint(const diag_graph *graph, uint32_t index) {
    const diag_node *node = &graph->nodes[index];
    uint64_t hash = diag_mix(diag_mix(0, node->record->serial), node->count);
    hash = diag_mix(hash, __atomic_load_n(&node->record->version, __ATOMIC_RELAXED));
    DIAG_EACH_EDGE (edge, graph, index)
        hash = diag_mix(hash, graph->nodes[edge->target].record->serial);
    return hash;
}

static void list_suspects(diag_analysis *self, suspects *list) {
    const diag_graph *graph = &self->graph;
    list->count = 0;
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].class == DIAG_GARBAGE && graph->nodes[i].foreign)
            *DIAG_PUSH(self, *list) = (suspect){graph->nodes[i].object, fingerprint(graph, i)};
}

/* Classifies a new snapshot. Of what it finds unreachable and within other threads' reach, only
 * the suspects that have not changed at all are believed; the rest casts doubt on what it holds. */
static void confirm(diag_analysis *self, const suspects *list) {
    diag_graph *graph = &self->graph;
    diag_classify(self);
    for (size_t i = 0; i < list->count; i++) {
        const diag_record *record = diag_find(list->items[i].object);
        if (record && fingerprint(graph, record->node) == list->items[i].fingerprint)
            graph->nodes[record->node].mark = 0;
    }
    for (diag_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        node->doubtful |= node->class == DIAG_GARBAGE && node->foreign && node->mark == DIAG_NONE;
        node->class = DIAG_GARBAGE;
        node->mark = DIAG_NONE;
    }
    diag_classify(self);
}

static void take_snapshots(diag_analysis *self) {
    suspects list = {0};
    diag_build_graph(self);
    diag_classify(self);
    for (int taken = 1; self->others_run && taken < SNAPSHOTS; taken++) {
        list_suspects(self, &list);
        if (list.count == 0)
            break;
        /* Threads that were stopped in the middle of a change get to finish it. */
        diag_unlock();
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
        diag_lock();
        diag_build_graph(self);
        confirm(self, &list);
    }
}

static void count_classes(diag_analysis *self) {
    arc_diag_counts *counts = &self->report.counts;
    size_t *const of_class[] = {[DIAG_GARBAGE] = &counts->held_by_cycle,
                                [DIAG_ROOTED] = &counts->rooted,
                                [DIAG_UNEXAMINED] = &counts->unexamined,
                                [DIAG_OUTSTANDING] = &counts->outstanding,
                                [DIAG_CYCLE] = &counts->cycle};
    for (uint32_t i = 0; i < self->graph.count; i++) {
        if (self->graph.nodes[i].record->serial >= self->request.since) {
            ++*of_class[self->graph.nodes[i].class];
            counts->live++;
        }
    }
}

static bool run(diag_analysis *self) {
    if (setjmp(self->no_memory))
        return false;
    if (self->request.since <= diag_fork_serial)
        self->request.since = diag_fork_serial + 1;
    self->others_run = !self->request.quiescent && !diag_settings.quiescent &&
                       diag_live_count() > 0 && diag_other_threads_run();
    take_snapshots(self);
    diag_find_components(self);
    if (self->request.subject) {
        diag_explain_holder(self);
        return true;
    }
    count_classes(self);
    diag_collect_findings(self);
    for (size_t i = 0; i < self->problems.all.count; i++)
        *DIAG_PUSH(self, self->report.problems) =
            diag_text(self, self->problems.all.items[i]->bytes);
    self->report.has_stats = diag_settings.stats;
    self->report.stats = diag_stats_now();
    return true;
}

diag_analysis *diag_analyze(diag_request request) {
    diag_start();
    int saved_errno = errno;
    diag_analysis *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->request = request;
    self->symbols.arena = &self->arena;
    self->to_utf8 = NO_CONVERTER;
    diag_lock();
    bool finished = run(self);
    diag_symbols_close(&self->symbols);
    diag_probe_close(&self->probe);
    if (self->to_utf8 != NO_CONVERTER)
        iconv_close(self->to_utf8);
    diag_unlock();
    if (!finished)
        diag_analysis_free(self);
    errno = saved_errno;
    return finished ? self : NULL;
}

void diag_analysis_free(diag_analysis *analysis) {
    if (analysis)
        diag_arena_free_all(&analysis->arena);
    free(analysis);
}

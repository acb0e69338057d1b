/* A finding's stacks: when two are the same, and what tells one from the others. */
#include "diag/analysis/stages.h"

#include <inttypes.h>

/* A suggested suppression names no more frames than this. */
enum {
    MOST_FRAMES_NAMED = 8
};

arc_dbg_atom *arc_dbg_atom_for(arc_dbg_analysis *self, arc_dbg_atoms *atoms, const char *text) {
    return arc_dbg_need(self, arc_dbg_intern(&self->arena, atoms, text, strlen(text)));
}

static uint32_t number_of(arc_dbg_analysis *self, const char *text) {
    return text ? arc_dbg_atom_for(self, &self->names, text)->number : 0;
}

/* Calls on one line are one, however often the compiler has copied them. */
arc_dbg_stack *arc_dbg_stack_like(arc_dbg_analysis *self, arc_dbg_finding *finding,
                                  const arc_dbg_stack *model) {
    size_t count = 0;
    uint64_t *key = ARC_DBG_NEW(self, uint64_t, 3 + 2 * model->frames.count);
    key[count++] = (uintptr_t)finding;
    key[count++] =
        (uint64_t)number_of(self, model->former) << 32 | number_of(self, model->signature);
    key[count++] = (uint64_t)model->suppressed << 1 | model->baselined;
    for (size_t i = 0; i < model->frames.count; i++) {
        const arc_dbg_frame *frame = &model->frames.items[i];
        key[count++] =
            (uint64_t)number_of(self, frame->function) << 32 | number_of(self, frame->path);
        key[count++] = frame->line ? (uint64_t)frame->line : frame->offset;
    }
    arc_dbg_atom *atom =
        arc_dbg_need(self, arc_dbg_intern(&self->arena, &self->stacks, key, count * sizeof *key));
    arc_dbg_arena_free(&self->arena, key);
    if (!atom->value) {
        arc_dbg_stack *added = ARC_DBG_NEW(self, arc_dbg_stack, 1);
        *added = (arc_dbg_stack){.frames = model->frames,
                                 .signature = model->signature,
                                 .former = model->former,
                                 .suppressed = model->suppressed,
                                 .baselined = model->baselined,
                                 .oldest = ARC_DBG_NONE,
                                 .number = finding->stacks.count};
        *ARC_DBG_PUSH(self, finding->stacks) = atom->value = added;
    }
    return atom->value;
}

/* The name by which a suppression would know the frame. */
static const char *name_of(arc_dbg_analysis *self, const arc_dbg_frame *frame) {
    if (strcmp(frame->function, "?") != 0 || !frame->module)
        return frame->function;
    return arc_dbg_format(self, "%s+0x%" PRIx64, arc_dbg_file_name(frame->module), frame->offset);
}

/* How many of a finding's stacks have a frame of some name. */
typedef struct frequency {
    const arc_dbg_finding *finding;
    const arc_dbg_stack *last;
    size_t stacks;
} frequency;

static frequency *frequency_of(arc_dbg_analysis *self, const arc_dbg_finding *finding,
                               const char *name) {
    arc_dbg_atom *atom = arc_dbg_atom_for(self, &self->names, name);
    if (!atom->value)
        atom->value = ARC_DBG_NEW(self, frequency, 1);
    frequency *found = atom->value;
    if (found->finding != finding)
        *found = (frequency){.finding = finding};
    return found;
}

/* Names the innermost frame that only this stack has, or else each that some other stack lacks. */
static void suggest(arc_dbg_analysis *self, const arc_dbg_finding *finding, arc_dbg_stack *stack) {
    const char *names[MOST_FRAMES_NAMED];
    size_t count = 0;
    for (size_t i = 0; i < stack->frames.count; i++) {
        const char *name = name_of(self, &stack->frames.items[i]);
        size_t stacks = frequency_of(self, finding, name)->stacks;
        if (stacks == finding->stacks.count)
            continue;
        if (stacks == 1)
            count = 0;
        if (count == 0)
            stack->telling = i;
        if (count < MOST_FRAMES_NAMED)
            names[count++] = name;
        if (stacks == 1)
            break;
    }
    if (count)
        stack->suppression =
            arc_dbg_need(self, arc_dbg_suppression_through(&self->arena, finding->kind,
                                                           stack->signature, names, count));
}

void arc_dbg_tell_stacks_apart(arc_dbg_analysis *self, arc_dbg_finding *finding) {
    if (finding->stacks.count < 2)
        return;
    for (size_t i = 0; i < finding->stacks.count; i++) {
        const arc_dbg_stack *stack = finding->stacks.items[i];
        for (size_t k = 0; k < stack->frames.count; k++) {
            frequency *seen = frequency_of(self, finding, name_of(self, &stack->frames.items[k]));
            seen->stacks += seen->last != stack;
            seen->last = stack;
        }
    }
    for (size_t i = 0; i < finding->stacks.count; i++)
        suggest(self, finding, finding->stacks.items[i]);
}

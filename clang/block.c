/* Heap blocks. One is an arcrt object whose header takes the place of the literal's isa, flags and
 * reserved words; compiled code reads only what follows them.
 *
 * A block's edges are the references that its copy helper is seen to take. Captures are constant,
 * so that list stays true, and releasing it does all that the dispose helper would. The list lies
 * after the captures, and the heap block's descriptor points to it. (The capture layout that clang
 * emits is not used: C without ARC has none, and it takes padding and bit-fields for pointers.)
 *
 * C++ constructors and destructors can do anything, so a block that captures C++ objects keeps
 * its dispose helper and shows no edges.
 *
 * A copy helper may throw. It destroys what it has copied by then, unless it was compiled without
 * exceptions. So the unfinished block releases only what is still on its list, and its dispose
 * helper does not run. */
#include "adapter.h"

#include <string.h>

_Static_assert(offsetof(block_literal, invoke) == sizeof(arc_header),
               "the header must fit before a block's function: pointers must have 64 bits");

void *_NSConcreteStackBlock[32];
void *_NSConcreteGlobalBlock[32];

static arc_clang_captures *captures_of(const void *block) {
    return (arc_clang_captures *)((const block_literal *)block)->descriptor;
}

static void traverse(const void *self, arc_visitor *visitor) {
    const arc_clang_captures *captures = captures_of(self);
    for (size_t i = 0; i < captures->count; i++)
        arc_visit(visitor, captures->objects[i], "capture");
}

static void clear(void *self) {
    arc_clang_captures *captures = captures_of(self);
    while (captures->count > 0)
        arc_release(captures->objects[--captures->count]);
}

static void dispose(void *self) {
    const block_descriptor *descriptor = ((const block_literal *)self)->descriptor;
    if (descriptor)
        descriptor->dispose(self);
}

#define BLOCK_TYPE .name = "block", .size = sizeof(block_literal), .flags = ARC_TYPE_SHARED
static const arc_type plain_block = {BLOCK_TYPE};
static const arc_type owning_block = {BLOCK_TYPE, .traverse = traverse, .clear = clear};
static const arc_type cxx_block = {BLOCK_TYPE, .finalize = dispose};

void arc_clang_release_recorded(void *object) {
    arc_clang_captures *recording = arc_clang_pause_recording();
    for (size_t i = recording->count; i-- > 0;) {
        if (recording->objects[i] == object) {
            recording->objects[i] = recording->objects[--recording->count];
            break;
        }
    }
    arc_release(object);
    arc_clang_resume_recording(recording, NULL);
}

/* Runs when the copy helper has returned or thrown. Only a throw leaves a block in `*unfinished`.
 */
static void end_copy(block_literal *const *unfinished) {
    arc_clang_thread.recording = NULL;
    if (arc_type_of(*unfinished) == &cxx_block)
        (*unfinished)->descriptor = NULL;
    arc_release(*unfinished);
}

/* Inlined, so that a stripped library leaves no nameless frame in the block's stack. */
__attribute__((always_inline)) static inline void *arc_clang_to_heap(const block_literal *from) {
    const arc_type *type = !(from->flags & HAS_HELPERS)    ? &plain_block
                           : from->flags & HAS_CXX_OBJECTS ? &cxx_block
                                                           : &owning_block;
    size_t size = from->descriptor->size;
    size_t words = (size + sizeof(void *) - 1) / sizeof(void *);
    /* Each reference that the helper takes fills one word of the captures. */
    size_t room = sizeof(arc_clang_captures) + words * sizeof(void *) - sizeof(block_literal);
    block_literal *to =
        arc_alloc(type, type == &owning_block ? words * sizeof(void *) + room : size);
    memcpy((arc_header *)to + 1, (const arc_header *)from + 1, size - sizeof(arc_header));

    if (type == &owning_block) {
        arc_clang_captures *captures = (arc_clang_captures *)((void **)to + words);
        captures->size = size;
        to->descriptor = (const block_descriptor *)captures;
        arc_clang_thread.recording = captures;
    }
    block_literal *unfinished __attribute__((cleanup(end_copy))) = to;
    if (type != &plain_block)
        from->descriptor->copy(to, from);
    return arc_take(&unfinished);
}

void *_Block_copy(const void *block) {
    const block_literal *from = block;
    if (!from || from->isa != _NSConcreteStackBlock)
        return objc_retain((void *)block);
    arc_clang_captures *recording __attribute__((cleanup(arc_clang_restore_recording))) =
        arc_clang_pause_recording();
    void *copy = arc_clang_to_heap(from);
    arc_clang_resume_recording(recording, copy);
    return copy;
}

void _Block_release(const void *block) {
    objc_release((void *)block);
}

void *objc_retainBlock(void *value) {
    return _Block_copy(value);
}

void *arc_clang_export(const void *object) {
    if (!object || !arc_clang_is_literal(object))
        return objc_retain((void *)object);
    if (((const block_literal *)object)->flags & IS_NOESCAPE)
        arc_clang_fail("a noescape block cannot be exported: it does not own its captures");
    return arc_clang_to_heap(object);
}

/* Without ARC, a __block variable does not own its value. */
static bool is_owned(int flags) {
    return !(flags & (CALLED_FOR_BYREF | FIELD_IS_WEAK));
}

void _Block_object_assign(void *slot, const void *value, int flags) {
    void *kept = (void *)value;
    if (flags & FIELD_IS_BYREF) {
        arc_clang_captures *recording __attribute__((cleanup(arc_clang_restore_recording))) =
            arc_clang_pause_recording();
        arc_clang_resume_recording(recording, arc_clang_retain_cell(kept));
        kept = ((byref *)kept)->forwarding;
    } else if (is_owned(flags)) {
        kept = flags == FIELD_IS_BLOCK ? _Block_copy(value) : objc_retain(kept);
    }
    *(void **)slot = kept;
}

void _Block_object_dispose(const void *value, int flags) {
    if (flags & FIELD_IS_BYREF)
        arc_clang_release_cell(value);
    else if (is_owned(flags))
        objc_release((void *)value);
}

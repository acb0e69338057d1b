/* arc_each_edge. It reads an arc_atomic as other threads must, and so lives beside atomic.c. */
#include "arc/base/debug_seam.h"
#include "arc/type/cursor.h"

typedef struct caller {
    arc_visitor visitor;
    void (*visit)(void *child, const char *name, void *context);
    void *context;
} caller;

static void report(arc_visitor *visitor, arc_header *child, const char *name) {
    const caller *self = (const caller *)visitor;
    self->visit(child, name ? name : "(unnamed)", self->context);
}

static void report_field(caller *self, const arc_header *object, const arc_field *field) {
    arc_path path;
    ARC_EACH_SLOT (cursor, object, field, 1) {
        arc_slot slot = arc_cursor_slot(&cursor);
        bool is_atomic = slot.holding == ARC_HOLDS_ATOMIC;
        void *child =
            is_atomic ? arc_atomic_load((const arc_atomic *)slot.word) : arc_slot_word(slot);
        if (!arc_impl_is_object(child))
            continue;
        report(&self->visitor, child, cursor.depth ? arc_cursor_path(&cursor, &path) : field->name);
        if (is_atomic)
            (arc_release)(child);
    }
}

ARC_INLINE void require_live(const arc_header *object) {
    ARC_ENTRY();
    ARC_DEBUG_CALL(touch(object, "arc_each_edge"));
}

/* No ARC_ENTRY here: what `visit` calls is the program's doing, and Debug's stacks must say so. */
void arc_each_edge(const void *object, void (*visit)(void *child, const char *name, void *context),
                   void *context) {
    if (!arc_impl_is_object(object))
        return;
    const arc_header *header = object;
    require_live(header);
    caller self = {{.strong = report}, visit, context};
    const arc_field *field = NULL;
    for (size_t index = 0; (field = arc_field_at(header->type, index)); index++)
        report_field(&self, header, field);
    arc_visit_beyond_table(header, &self.visitor);
}

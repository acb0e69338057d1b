#include "arc/type/edges.h"

#include "arc/base/fault.h"
#include "arc/type/cursor.h"

void arc_refuse_layout(const arc_field *field) {
    if (!field->target)
        arc_raise(ARC_FAULT_BAD_TYPE, NULL, "the embedded field %s has no layout",
                  arc_field_name(field));
    arc_raise(ARC_FAULT_BAD_TYPE, field->target,
              "layouts nest more than %d deep at %s, a %s; one that holds itself must be an object",
              ARC_MAX_LAYOUT_DEPTH, arc_field_name(field), arc_type_name(field->target));
}

static ARC_NOINLINE void add_to_lister(arc_impl_lister *lister, const void *child) {
    if (lister->next == lister->end)
        lister->take(lister);
    *lister->next++ = child;
}

void(arc_visit)(arc_visitor *visitor, const void *child, const char *name) {
    if (!visitor->strong)
        add_to_lister((arc_impl_lister *)visitor, child);
    else if (arc_impl_is_object(child))
        visitor->strong(visitor, arc_impl_header(child), name);
}

static void visit_observer(arc_visitor *visitor, const uint64_t *slot, const char *name) {
    if (visitor->strong && visitor->observer &&
        __atomic_load_n((const arc_impl_bits *)slot, __ATOMIC_RELAXED))
        visitor->observer(visitor, slot, name);
}

void arc_visit_weak(arc_visitor *visitor, const arc_weak *slot, const char *name) {
    if (slot)
        visit_observer(visitor, &slot->bits, name);
}

void arc_visit_unowned(arc_visitor *visitor, const arc_unowned *slot, const char *name) {
    if (slot)
        visit_observer(visitor, &slot->bits, name);
}

ARC_INLINE void visit_slot(arc_visitor *visitor, arc_slot slot, const char *name) {
    if (slot.holding == ARC_HOLDS_OBSERVER)
        visit_observer(visitor, (const uint64_t *)slot.word, name);
    else
        (arc_visit)(visitor, arc_slot_object(slot), name);
}

static ARC_NOINLINE void visit_compound(const void *holder, const arc_field *field,
                                        arc_visitor *visitor) {
    ARC_EACH_SLOT (cursor, holder, field, 1)
        visit_slot(visitor, arc_cursor_slot(&cursor), field->name);
}

static ARC_NOINLINE void visit_compound_paths(const void *holder, const arc_field *field,
                                              arc_visitor *visitor) {
    arc_path path;
    ARC_EACH_SLOT (cursor, holder, field, 1) {
        arc_slot slot = arc_cursor_slot(&cursor);
        if (slot.holding == ARC_HOLDS_OBSERVER || arc_slot_object(slot))
            visit_slot(visitor, slot, arc_cursor_path(&cursor, &path));
    }
}

ARC_INLINE void visit_beyond_table(const arc_header *object, arc_visitor *visitor) {
    arc_header *owner = arc_type_owner(object->type);
    for (const arc_type *level = object->type; level; level = level->base)
        if (level->traverse)
            level->traverse(object, visitor);
    (arc_visit)(visitor, owner, ARC_OWNER_EDGE);
}

ARC_INLINE void visit_all(const arc_header *object, arc_visitor *visitor, bool paths) {
    ARC_EACH_SPAN (span, object, object->type) {
        if (ARC_UNLIKELY(arc_span_is_compound(span))) {
            (paths ? visit_compound_paths : visit_compound)(object, span.field, visitor);
            continue;
        }
        for (size_t i = 0; i < span.count; i++) {
            if (span.traits.holding == ARC_HOLDS_OBSERVER)
                visit_observer(visitor, (const uint64_t *)&span.first[i], span.field->name);
            else
                (arc_visit)(visitor, span.first[i], span.field->name);
        }
    }
    visit_beyond_table(object, visitor);
}

void arc_visit_edges(const arc_header *object, arc_visitor *visitor) {
    visit_all(object, visitor, false);
}

void arc_visit_paths(const arc_header *object, arc_visitor *visitor) {
    visit_all(object, visitor, true);
}

void arc_visit_beyond_table(const arc_header *object, arc_visitor *visitor) {
    visit_beyond_table(object, visitor);
}

void arc_visit_value(const arc_type *layout, const void *value, arc_visitor *visitor) {
    ARC_EACH_SLOT (cursor, value, layout->fields, layout->field_count)
        visit_slot(visitor, arc_cursor_slot(&cursor), cursor.frames[0].field->name);
}

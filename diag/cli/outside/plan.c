#include "diag/cli/outside/plan.h"

#include "diag/cli/outside/target.h"

#include <errno.h>
#include <unistd.h>

bool add_used(target *self, uintptr_t start, uintptr_t end) {
    arc_os_extents *used = &self->frozen.used;
    arc_os_extent *last = used->count ? &used->items[used->count - 1] : NULL;
    if (last && last->end == start) {
        last->end = end;
    } else if ((last = ARC_DBG_APPEND(&self->arena, *used))) {
        last->start = start;
        last->end = end;
    }
    return last != NULL;
}

const char *size_image(const target *self, int image) {
    const arc_os_mappings *list = &self->frozen.mappings;
    size_t count = list->count;
    while (count && !list->items[count - 1].readable)
        count--;
    return count && ftruncate(image, (off_t)list->items[count - 1].end) != 0
               ? text_of("cannot make room for the memory of %s: %s", self->name, strerror(errno))
               : NULL;
}

typedef struct plan_writer {
    int file;
    size_t size;
    int error;
} plan_writer;

static void put_at(plan_writer *self, size_t offset, const void *bytes, size_t size) {
    if (size && pwrite(self->file, bytes, size, (off_t)offset) != (ssize_t)size)
        self->error = errno ? errno : ENOMEM;
}

/* Returns the offset of room for `size` bytes, which are written unless `bytes` is NULL. */
static void *append(plan_writer *self, const void *bytes, size_t size) {
    size_t offset = self->size;
    self->size = arc_impl_round(offset + size);
    put_at(self, offset, bytes, bytes ? size : 0);
    return (void *)offset;
}

const char *write_plan(const target *self, int plan) {
    const arc_os_frozen *from = &self->frozen;
    helper_plan head = {*from, self->runtime, self->watched, self->core != NULL};
    plan_writer out = {plan, arc_impl_round(sizeof head), 0};
    head.frozen.used.items =
        append(&out, from->used.items, from->used.count * sizeof(arc_os_extent));
    head.frozen.epoll.items = append(&out, from->epoll.items, from->epoll.count * sizeof(uint64_t));
    head.frozen.mappings.items = append(&out, NULL, from->mappings.count * sizeof(arc_os_mapping));
    for (size_t i = 0; i < from->mappings.count; i++) {
        arc_os_mapping area = from->mappings.items[i];
        area.name = append(&out, area.name, strlen(area.name) + 1);
        put_at(&out, (size_t)head.frozen.mappings.items + i * sizeof area, &area, sizeof area);
    }
    /* The other threads follow the first, in both places. */
    size_t count = from->threads.other_count + 1;
    head.frozen.threads.caller = append(&out, NULL, count * sizeof(arc_os_thread));
    for (size_t i = 0; i < count; i++) {
        arc_os_thread thread = from->threads.caller[i];
        thread.registers = append(&out, thread.registers, thread.size);
        put_at(&out, (size_t)head.frozen.threads.caller + i * sizeof thread, &thread,
               sizeof thread);
    }
    put_at(&out, 0, &head, sizeof head);
    return out.error
               ? text_of("cannot describe the memory of %s: %s", self->name, strerror(out.error))
               : NULL;
}

/* Which pages a frozen copy has in use. */
#include "diag/os/linux/malloc_heap.h"
#include "diag/os/linux/procfs.h"
#include "diag/os/linux/stop.h"

#include <string.h>
#include <sys/sysinfo.h>

static void add_used_range(arc_os_bounds used, bool copy_on_write, void *context) {
    (void)copy_on_write;
    arc_os_roots *list = context;
    arc_os_extents *runs = &list->blocks;
    if (runs->count && runs->items[runs->count - 1].end == used.low)
        runs->items[runs->count - 1].end = used.high;
    else
        arc_add_extent(list, runs, (arc_os_extent){used.low, used.high, .use = ARC_OS_MAPPING});
}

static bool is_swap_unused(void) {
    struct sysinfo system;
    return sysinfo(&system) == 0 && system.freeswap == system.totalswap;
}

/* Anonymous shared memory has no data but what is resident, unless some is in swap. A filter may
 * kill for mincore. Returns the address up to which the pages are added. */
static uintptr_t add_resident_pages(arc_os_roots *list, const arc_os_mapping *area) {
    uintptr_t page = getauxval(AT_PAGESZ);
    uintptr_t at = area->start;
    if (strcmp(area->name, "/dev/zero (deleted)") != 0 || arc_count_filters())
        return at;
    for (unsigned char resident[512] = {0}; at < area->end;) {
        size_t count = arc_min((area->end - at) / page, sizeof resident);
        if (ARC_SYSTEM(mincore, at, count * page, resident) != 0 || !is_swap_unused())
            break;
        for (size_t i = 0; i < count; i++, at += page)
            if (resident[i] & 1)
                add_used_range((arc_os_bounds){at, at + page}, false, list);
    }
    return at;
}

/* Another process may have written any page, and reading one that none has would allocate it. */
static void add_shared_pages(arc_os_roots *list, const arc_os_mapping *area) {
    int file = arc_os_open_file_of("/proc/self", area);
    uintptr_t rest = file < 0 ? add_resident_pages(list, area)
                              : arc_os_each_data_range(file, area, add_used_range, list);
    ARC_SYSTEM(close, file);
    if (rest < area->end)
        add_used_range((arc_os_bounds){rest, area->end}, false, list);
}

void arc_os_describe_copy(arc_os_frozen *self) {
    self->musl = ARC_MUSL;
    if (!arc_os_read_mappings("/proc/self/maps", &self->mappings))
        return;
    int page_map = (int)ARC_SYSTEM(openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY);
    arc_os_roots list = {0};
    for (size_t i = 0; i < self->mappings.count; i++) {
        arc_os_mapping *area = &self->mappings.items[i];
        area->readable &= !arc_os_is_spare_stack(area->start);
        if (arc_os_may_hold_pointers(area) && area->shared)
            add_shared_pages(&list, area);
        else if (arc_os_may_hold_pointers(area))
            arc_os_each_used_range(page_map, (arc_os_bounds){area->start, area->end},
                                   add_used_range, &list);
    }
    ARC_SYSTEM(close, page_map);
    self->used = list.blocks;
    if (list.failed)
        arc_os_free_mappings(&self->mappings);
}

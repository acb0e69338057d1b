/* Copying a core's memory into an image. */
#include "diag/cli/outside/core.h"

#include <errno.h>
#include <unistd.h>

enum {
    COPIED_AT_ONCE = 256 * PAGE
};

/* Pages of zeros are left out, and so are the file's holes and whatever lies past its end. */
static bool copy_range(target *self, int image, uintptr_t address, int file, uint64_t offset,
                       uint64_t size) {
    static const char zeros[PAGE];
    static char bytes[COPIED_AT_ONCE];
    for (uint64_t done = 0; done < size && offset + done <= INT64_MAX;) {
        off_t data = lseek(file, (off_t)(offset + done), SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            return true;
        done = data < 0 ? done : ((uint64_t)data - offset) / PAGE * PAGE;
        if (done >= size)
            break;
        size_t count = size - done < sizeof bytes ? (size_t)(size - done) : sizeof bytes;
        memset(bytes, 0, count);
        if (pread(file, bytes, count, (off_t)(offset + done)) < 0)
            return false;
        for (size_t at = 0; at < count; at += PAGE) {
            uintptr_t page = address + (uintptr_t)done + at;
            if (memcmp(bytes + at, zeros, PAGE) != 0 &&
                (pwrite(image, bytes + at, PAGE, (off_t)page) != PAGE ||
                 !add_used(self, page, page + PAGE)))
                return false;
        }
        done += count;
    }
    return true;
}

const char *copy_core(target *self, int image, int plan) {
    const core_file *core = self->core;
    const char *problem = size_image(self, image);
    for (size_t i = 0; !problem && i < core->regions.count; i++) {
        const region *part = &core->regions.items[i];
        const arc_os_mapping *area = mapping_of(self, part);
        uintptr_t rest = area->start + (uintptr_t)part->dumped;
        if (area->readable &&
            !(copy_range(self, image, area->start, core->descriptor, part->dumped_at,
                         part->dumped) &&
              (part->file < 0 || copy_range(self, image, rest, part->file,
                                            area->offset + part->dumped, area->end - rest))))
            problem = text_of("cannot copy the memory in %s: %s", self->name, strerror(errno));
    }
    return problem ? problem : write_plan(self, plan);
}

/* Any bytes may be a core file. One that is accepted has mappings that are in order and apart, and
 * its image has used pages only inside readable ones. Each refusal names the file. */
#include "fuzz.h"

#include "diag/cli/outside/target.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

static arc_dbg_arena texts;

char *text_of(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert(length >= 0);
    char *kept = arc_dbg_arena_copy(&texts, text, (size_t)length);
    free(text);
    return kept;
}

/* The linker sends the reader's calls here, so that an input can name no file but the seed's. */
int open_any(const char *path) __asm__("__real_arc_os_open_regular");
int open_seed(const char *path) __asm__("__wrap_arc_os_open_regular");

int open_seed(const char *path) {
    return open_any(strcmp(arc_dbg_file_name(path), "core_seed") == 0 ? path : "");
}

static void check_image(const target *self) {
    const arc_os_mappings *list = &self->frozen.mappings;
    for (size_t i = 0; i < list->count; i++)
        assert(list->items[i].start < list->items[i].end &&
               (i == 0 || list->items[i - 1].end <= list->items[i].start));
    const arc_os_extents *used = &self->frozen.used;
    for (size_t i = 0; i < used->count; i++) {
        assert(i == 0 || used->items[i - 1].end < used->items[i].start);
        for (uintptr_t at = used->items[i].start; at < used->items[i].end; at += ARC_OS_LEAST_PAGE)
            assert(arc_os_mapping_at(list, at) && arc_os_mapping_at(list, at)->readable);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int core = memfd_create("core", MFD_CLOEXEC);
    int image = memfd_create("image", MFD_CLOEXEC);
    int plan = memfd_create("plan", MFD_CLOEXEC);
    assert(pwrite(core, data, size, 0) == (ssize_t)size);
    target self = {.name = "the-core"};
    const char *problem = open_core(&self, core, NULL);
    problem = problem ? problem : locate_runtime(&self, NULL);
    problem = problem ? problem : copy_core(&self, image, plan);
    if (problem)
        assert(strstr(problem, self.name));
    else
        check_image(&self);
    close_core(&self);
    arc_dbg_arena_free_all(&self.arena);
    arc_dbg_arena_free_all(&texts);
    close(plan);
    close(image);
    close(core);
    return 0;
}

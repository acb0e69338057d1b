#include "diag/track/symbols.h"

#include "arc/os/control.h"
#include "arc/os/inspect.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

/* libdw builds line tables on the stack, in hundreds of KiB. */
enum {
    STACK_NEEDED = 1 << 20
};

typedef struct job {
    arc_dbg_symbols *symbols;
    const arc_dbg_site *site;
    arc_dbg_frames *frames;
    bool failed;
} job;

static void add_frame(job *self, arc_dbg_frames *frames, const char *function, const char *path,
                      int line) {
    arc_dbg_frame *frame = ARC_DBG_APPEND(self->symbols->arena, *frames);
    path = path ? path : "?";
    if (frame)
        *frame = (arc_dbg_frame){function ? function : "?", path, basename(path), line};
    self->failed |= !frame;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

/* A function that the compiler generated may have only its symbol's name. */
static const char *name_of(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_diename(die);
    return name ? name
                : dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
}

static void add_from_unit(job *self, arc_dbg_frames *frames, Dwarf_Die *unit, Dwarf_Addr address) {
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    const char *path = dwarf_linesrc(row, NULL, NULL);
    int line = 0;
    dwarf_lineno(row, &line);
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(unit, &files, NULL);

    /* The first call follows an inlined function's definition outward; the second, its callers. */
    Dwarf_Die *lexical = NULL;
    Dwarf_Die *scopes = NULL;
    int count =
        dwarf_getscopes(unit, address, &lexical) > 0 ? dwarf_getscopes_die(lexical, &scopes) : 0;
    for (int i = 0; i < count; i++) {
        int tag = dwarf_tag(&scopes[i]);
        const char *name = name_of(&scopes[i]);
        /* gcc may split a function, and inline the parts into one another. */
        bool again =
            name && frames->count && !strcmp(name, frames->items[frames->count - 1].function);
        if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) && !again)
            add_frame(self, frames, name, path, line);
        if (tag == DW_TAG_subprogram)
            break;
        if (tag == DW_TAG_inlined_subroutine) {
            path = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
            line = (int)number_of(&scopes[i], DW_AT_call_line);
        }
    }
    free(lexical);
    free(scopes);
}

static void add_from_address(job *self, arc_dbg_frames *frames, Dwarf_Addr address) {
    Dwfl_Module *module = dwfl_addrmodule(self->symbols->modules, address);
    /* The units are asked one by one, since clang writes no index of their address ranges. */
    Dwarf_Addr bias = 0;
    for (Dwarf_Die *unit = NULL;
         !frames->count && (unit = dwfl_module_nextcu(module, unit, &bias));)
        if (dwarf_haspc(unit, address - bias) > 0)
            add_from_unit(self, frames, unit, address - bias);
    if (frames->count)
        return;
    /* A suffix such as ".constprop.0" would make signatures depend on the optimizer. */
    const char *name = module ? dwfl_module_addrname(module, address) : NULL;
    name = name ? arc_dbg_arena_copy(self->symbols->arena, name, strcspn(name, ".@")) : NULL;
    add_frame(self, frames, name,
              dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL), 0);
}

static const arc_dbg_frames *frames_at(job *self, const void *return_address) {
    arc_dbg_symbols *symbols = self->symbols;
    Dwarf_Addr address = (uintptr_t)return_address - 1;
    arc_dbg_frames *frames = arc_dbg_map_get(&symbols->by_address, address);
    if (frames)
        return frames;
    frames = arc_dbg_arena_new(symbols->arena, 1, sizeof *frames);
    if (!frames || !arc_dbg_map_put(symbols->arena, &symbols->by_address, address, frames))
        return NULL;
    add_from_address(self, frames, address);
    return frames;
}

/* The inline code of the headers, and the adapter for clang. */
static bool is_runtime(const char *function) {
    static const char *const prefixes[] = {"arc_impl_", "arc_clang_", "objc_", "_Block_",
                                           "__copy_helper_block_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(function, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Separate debug files are found by build id. The standard lookup could go to the network. */
static void open_modules(arc_dbg_symbols *symbols) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    symbols->modules = dwfl_begin(&callbacks);
    if (!symbols->modules)
        return;
    dwfl_linux_proc_report(symbols->modules, arc_os_thread_id());
    dwfl_report_end(symbols->modules, NULL, NULL);
}

static void symbolize(void *context) {
    job *self = context;
    if (!self->symbols->modules)
        open_modules(self->symbols);
    for (size_t i = 0; i < self->site->depth; i++) {
        const arc_dbg_frames *found = frames_at(self, self->site->frames[i]);
        self->failed |= !found;
        for (size_t k = 0; found && k < found->count; k++) {
            const arc_dbg_frame *frame = &found->items[k];
            if (self->frames->count || !is_runtime(frame->function))
                add_frame(self, self->frames, frame->function, frame->path, frame->line);
            if (strcmp(frame->function, "main") == 0)
                return;
        }
    }
}

bool arc_dbg_symbolize(arc_dbg_symbols *symbols, const arc_dbg_site *site, arc_dbg_frames *frames) {
    job self = {symbols, site, frames, false};
    *frames = (arc_dbg_frames){0};
    if (site->depth == 0)
        return true;
    return arc_os_run_with_stack(STACK_NEEDED, symbolize, &self) && !self.failed;
}

void arc_dbg_symbols_close(arc_dbg_symbols *symbols) {
    dwfl_end(symbols->modules);
    symbols->modules = NULL;
}

/* The names that a capture leaves out of its snapshot, because it may use no other library. */
#include "diag/cli/snapshot.h"
#include "diag/symbols/reader.h"

#include <dlfcn.h>

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

/* The symbolizer calls the C++ library's demangler if the process has one. arc-leaks loads that
 * library at the first C++ name, so that it also runs where there is none. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((visibility("hidden"))) demangler __cxa_demangle;

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status) {
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    static size_t tried;
    static demangler *found;
    while (!found && tried < sizeof libraries / sizeof *libraries) {
        void *library = dlopen(libraries[tried++], RTLD_LAZY);
        found = library ? (demangler *)dlsym(library, "__cxa_demangle") : NULL;
    }
    return found ? found(symbol, buffer, size, status) : NULL;
}

void demangle_globals(arc_dbg_snapshot *snapshot) {
    arc_dbg_symbols symbols = {0};
    arc_dbg_string mangled = 0;
    arc_dbg_string plain = 0;
    for (size_t i = 0; i < snapshot->holders.count && !snapshot->failed; i++) {
        arc_dbg_holder_row *row = &snapshot->holders.items[i];
        if (row->symbol != mangled) {
            mangled = row->symbol;
            const char *symbol = arc_dbg_string_at(snapshot, mangled);
            const char *name = arc_dbg_demangle(&symbols, symbol);
            plain = name && name != symbol ? arc_dbg_add_string(snapshot, name) : mangled;
        }
        row->symbol = plain;
    }
    arc_dbg_symbols_close(&symbols);
}

void name_calls(arc_dbg_snapshot *snapshot, int (*open_module)(const arc_dbg_module *, void *),
                void *context) {
    arc_dbg_symbols symbols = {.open_module = open_module, .context = context};
    for (uint32_t i = 0; i < snapshot->sites.count && !snapshot->failed; i++)
        if (snapshot->sites.items[i].calls.count && !snapshot->sites.items[i].resolved)
            arc_dbg_resolve_site(&symbols, snapshot, i);
    arc_dbg_symbols_close(&symbols);
}

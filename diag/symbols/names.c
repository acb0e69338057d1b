/* From a symbol to the name that a report shows. */
#include "diag/symbols/reader.h"

#include <stdlib.h>
#include <string.h>

/* The C++ library's demangler, which a process with C++ functions has. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) char *__cxa_demangle(const char *symbol, char *buffer, size_t *size,
                                           int *status);

bool arc_dbg_is_runtime(const char *function) {
    static const char *const prefixes[] = {"arc_impl_", "arc::",   "arc_clang_",
                                           "objc_",     "_Block_", "__copy_helper_block_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(function, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

const char *arc_dbg_bare_symbol(arc_dbg_symbols *self, const char *symbol) {
    if (!symbol)
        return NULL;
    const char *bare = arc_dbg_arena_copy(&self->arena, symbol, strcspn(symbol, ".@"));
    self->failed |= !bare;
    return bare;
}

bool arc_dbg_can_demangle(void) {
    return __cxa_demangle != NULL;
}

/* The parameters are left out, as they are from a name in the debug information. */
const char *arc_dbg_demangle(arc_dbg_symbols *self, const char *symbol) {
    char *whole = symbol && __cxa_demangle && strncmp(symbol, "_Z", 2) == 0
                      ? __cxa_demangle(symbol, NULL, NULL, NULL)
                      : NULL;
    if (!whole)
        return symbol;
    const char *end = strrchr(whole, ')');
    /* In a variable's name, such as "open()::cache", the parentheses are part of a scope. */
    if (end && strstr(end, "::"))
        end = NULL;
    for (int open = 1; end && end > whole && open > 0;) {
        end--;
        open += (*end == ')') - (*end == '(');
    }
    const char *name = arc_dbg_arena_copy(
        &self->arena, whole, end && end > whole ? (size_t)(end - whole) : strlen(whole));
    self->failed |= !name;
    free(whole);
    return name;
}

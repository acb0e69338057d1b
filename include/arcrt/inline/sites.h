/* Not API: WebAssembly code cannot read its own call stack, so there the macros tell Debug their
 * file, function and line. Only Debug defines the function that hears them. With Release the linker
 * makes its address zero, and the engine drops the calls. ARC_NO_SITES leaves them out altogether.
 *
 * The next call into the library takes the site. So a site is told after the macro's arguments have
 * been evaluated, and only if that call is certain to follow. */
#ifndef ARCRT_INLINE_SITES_H
#define ARCRT_INLINE_SITES_H

#if defined(__wasm__) && !defined(ARC_NO_SITES)

#include <arcrt/collector.h>
#include <arcrt/tiers.h>
#include <arcrt/weak.h>
#include <arcrt/weak_map.h>

ARC_API void arc_impl_tell_site(const char *file, const char *function, int line)
    __attribute__((weak));

/* Whether counting this word goes to Debug, as it does even for a pointer to no object. */
ARC_IMPL_INLINE bool arc_impl_is_checked(const void *word) {
    return arc_impl_is_object(word) && !arc_impl_is_immortal(arc_impl_count(word));
}

/* Defines arc_impl_told_<name>, which has the site before the other parameters. */
#define ARC_IMPL_TOLD(result, name, condition, call, ...)                                          \
    ARC_IMPL_INLINE result arc_impl_told_##name(const char *arc_impl_file,                         \
                                                const char *arc_impl_function, int arc_impl_line,  \
                                                __VA_ARGS__) {                                     \
        if (arc_impl_tell_site && (condition))                                                     \
            arc_impl_tell_site(arc_impl_file, arc_impl_function, arc_impl_line);                   \
        call;                                                                                      \
    }
#define ARC_IMPL_TELL(name, ...)                                                                   \
    arc_impl_told_##name(__FILE__, __builtin_FUNCTION(), __LINE__, __VA_ARGS__)

/* ---- Births ---- */

ARC_IMPL_TOLD(void *, new, true, return arc_impl_new(type, stamp, size, otherwise),
              const arc_type *type, uintptr_t stamp, size_t size, arc_impl_maker *otherwise)
ARC_IMPL_TOLD(void *, new_longer, true,
              return arc_impl_new_longer(type, stamp, least, size, unzeroed, otherwise),
              const arc_type *type, uintptr_t stamp, size_t least, size_t size, bool unzeroed,
              arc_impl_maker *otherwise)
ARC_IMPL_TOLD(void *, alloc, true, return arc_impl_alloc(type, size, unzeroed, otherwise),
              const arc_type *type, size_t size, bool unzeroed, arc_impl_maker *otherwise)
ARC_IMPL_TOLD(void *, flex, true, return make(type, offset, element_size, n),
              void *(*make)(const arc_type *, size_t, size_t, size_t), const arc_type *type,
              size_t offset, size_t element_size, size_t n)
ARC_IMPL_TOLD(void *, init, true, return arc_init(memory, type), void *memory, const arc_type *type)
ARC_IMPL_TOLD(void *, local, true, return arc_impl_local_begin(memory, type, size), void *memory,
              const arc_type *type, size_t size)
ARC_IMPL_TOLD(void *, region_new, true, return arc_impl_region_alloc(region, type, size),
              arc_region *region, const arc_type *type, size_t size)
ARC_IMPL_TOLD(void *, region_alloc, true, return arc_region_alloc(region, type), arc_region *region,
              const arc_type *type)
ARC_IMPL_TOLD(void *, copy_out, true, return (arc_region_copy_out)(region, object),
              arc_region *region, const void *object)
ARC_IMPL_TOLD(void *, new_reusing, true, return arc_impl_alloc_reusing(type, size, token),
              const arc_type *type, size_t size, arc_reuse token)
ARC_IMPL_TOLD(void *, alloc_reusing, true, return arc_alloc_reusing(type, size, token),
              const arc_type *type, size_t size, arc_reuse token)
ARC_IMPL_TOLD(arc_collector *, collector, true, return arc_collector_new(flags), unsigned flags)
ARC_IMPL_TOLD(arc_weak_map *, weak_map, true, return make(), arc_weak_map *(*make)(void))

#undef arc_alloc_flex
#undef arc_try_alloc_flex
#undef arc_init
#undef arc_region_alloc
#undef arc_region_copy_out
#undef arc_alloc_reusing
#undef arc_collector_new
#undef arc_weak_map_new
#define arc_impl_new(...) ARC_IMPL_TELL(new, __VA_ARGS__)
#define arc_impl_alloc(...) ARC_IMPL_TELL(alloc, __VA_ARGS__)
#define arc_impl_new_longer(...) ARC_IMPL_TELL(new_longer, __VA_ARGS__)
#define arc_alloc_flex(...) ARC_IMPL_TELL(flex, arc_alloc_flex, __VA_ARGS__)
#define arc_try_alloc_flex(...) ARC_IMPL_TELL(flex, arc_try_alloc_flex, __VA_ARGS__)
#define arc_init(...) ARC_IMPL_TELL(init, __VA_ARGS__)
#define arc_impl_local_begin(...) ARC_IMPL_TELL(local, __VA_ARGS__)
#define arc_impl_region_alloc(...) ARC_IMPL_TELL(region_new, __VA_ARGS__)
#define arc_region_alloc(...) ARC_IMPL_TELL(region_alloc, __VA_ARGS__)
#define arc_region_copy_out(region, p)                                                             \
    ARC_IMPL_AS(p, ARC_IMPL_TELL(copy_out, region, (const void *)(p)))
#define arc_impl_alloc_reusing(...) ARC_IMPL_TELL(new_reusing, __VA_ARGS__)
#define arc_alloc_reusing(...) ARC_IMPL_TELL(alloc_reusing, __VA_ARGS__)
#define arc_collector_new(flags) ARC_IMPL_TELL(collector, flags)
#define arc_weak_map_new() ARC_IMPL_TELL(weak_map, arc_weak_map_new)

/* ---- Counts and stores ---- */

#define ARC_IMPL_TOLD_COUNT(result, name, call)                                                    \
    ARC_IMPL_TOLD(result, name, arc_impl_is_checked(word), call, const void *word)

ARC_IMPL_TOLD_COUNT(void *, retain, return arc_impl_retain(word))
ARC_IMPL_TOLD_COUNT(void, release, arc_impl_release(word))
ARC_IMPL_TOLD_COUNT(void *, retain_tagged, return arc_impl_retain_tagged(word))
ARC_IMPL_TOLD_COUNT(void, release_tagged, arc_impl_release_tagged(word))
ARC_IMPL_TOLD_COUNT(void *, retain_shared, return arc_impl_retain_shared(word))
ARC_IMPL_TOLD_COUNT(void, release_shared, arc_impl_release_shared(word))
ARC_IMPL_TOLD_COUNT(arc_reuse, release_for_reuse, return arc_impl_release_for_reuse(word))
ARC_IMPL_TOLD_COUNT(arc_weak, weak_make, return arc_impl_weak_make(word))
ARC_IMPL_TOLD(void, store, !owner || !arc_impl_is_plain(owner),
              arc_impl_store(owner, slot, value, retain), const void *owner, void *slot,
              const void *value, bool retain)
ARC_IMPL_TOLD(void *, weak_load, true, return arc_impl_weak_load(slot), const arc_weak *slot)
ARC_IMPL_TOLD(void *, unowned_load, true, return arc_impl_unowned_load(slot, file, line),
              const arc_unowned *slot, const char *file, int line)

#define arc_impl_retain(...) ARC_IMPL_TELL(retain, __VA_ARGS__)
#define arc_impl_release(...) ARC_IMPL_TELL(release, __VA_ARGS__)
#define arc_impl_retain_tagged(...) ARC_IMPL_TELL(retain_tagged, __VA_ARGS__)
#define arc_impl_release_tagged(...) ARC_IMPL_TELL(release_tagged, __VA_ARGS__)
#define arc_impl_retain_shared(...) ARC_IMPL_TELL(retain_shared, __VA_ARGS__)
#define arc_impl_release_shared(...) ARC_IMPL_TELL(release_shared, __VA_ARGS__)
#define arc_impl_release_for_reuse(...) ARC_IMPL_TELL(release_for_reuse, __VA_ARGS__)
#define arc_impl_weak_make(...) ARC_IMPL_TELL(weak_make, __VA_ARGS__)
#define arc_impl_store(...) ARC_IMPL_TELL(store, __VA_ARGS__)
#define arc_impl_weak_load(...) ARC_IMPL_TELL(weak_load, __VA_ARGS__)
#define arc_impl_unowned_load(...) ARC_IMPL_TELL(unowned_load, __VA_ARGS__)

#endif

#endif

/* Not API: WebAssembly code cannot read its own call stack, so there the macros tell Debug their
 * file, function and line. Only Debug defines the function that hears them. With Release the linker
 * makes its address zero, and the engine drops the calls. ARC_NO_SITES leaves them out altogether.
 *
 * The next call into the library takes the site. So a site is told after the macro's arguments have
 * been evaluated, and only if that call is certain to follow. */
#ifndef ARCRT_INLINE_SITES_H
#define ARCRT_INLINE_SITES_H

#if defined(__wasm__) && !defined(ARC_NO_SITES)

#include <arcrt/atomic.h>
#include <arcrt/collector.h>
#include <arcrt/context.h>
#include <arcrt/defer.h>
#include <arcrt/notice.h>
#include <arcrt/tiers.h>
#include <arcrt/value.h>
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
ARC_IMPL_TOLD(void, weak_store, !owner || !arc_impl_is_plain(owner),
              arc_impl_weak_store(owner, slot, target), const void *owner, arc_weak *slot,
              const void *target)
ARC_IMPL_TOLD(void, unowned_store, !owner || !arc_impl_is_plain(owner),
              arc_impl_unowned_store(owner, slot, target), const void *owner, arc_unowned *slot,
              const void *target)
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
#define arc_impl_weak_store(...) ARC_IMPL_TELL(weak_store, __VA_ARGS__)
#define arc_impl_unowned_store(...) ARC_IMPL_TELL(unowned_store, __VA_ARGS__)
#define arc_unowned_store_at(...) ARC_IMPL_TELL(unowned_store, __VA_ARGS__)
#define arc_impl_weak_load(...) ARC_IMPL_TELL(weak_load, __VA_ARGS__)
#define arc_impl_unowned_load(...) ARC_IMPL_TELL(unowned_load, __VA_ARGS__)

/* ---- Other calls that can count, end a life or fault ---- */

ARC_IMPL_TOLD(void, free, true, arc_free(object), void *object)
ARC_IMPL_TOLD(void, teardown, true, arc_teardown(object), void *object)
ARC_IMPL_TOLD(void *, publish, true, return (arc_publish)(object), const void *object)
ARC_IMPL_TOLD(void *, make_immortal, true, return (arc_make_immortal)(object), const void *object)
ARC_IMPL_TOLD(void, adopt, true, arc_adopt(object), const void *object)
ARC_IMPL_TOLD(size_t, count, true, return arc_count(object), const void *object)
ARC_IMPL_TOLD(void *, local_begin, true, return arc_local_begin(memory, type), void *memory,
              const arc_type *type)
ARC_IMPL_TOLD(void, local_end, true, arc_local_end(object), void *object)
ARC_IMPL_TOLD(arc_region *, region_begin, true, return arc_region_begin(flags), unsigned flags)
ARC_IMPL_TOLD(void, region_end, true, arc_region_end(region), arc_region *region)
ARC_IMPL_TOLD(void, reuse_discard, true, arc_reuse_discard(token), arc_reuse token)
ARC_IMPL_TOLD(void *, resize_flex_move, true,
              return arc_resize_flex_move(object, offset, element_size, n), void *object,
              size_t offset, size_t element_size, size_t n)
ARC_IMPL_TOLD(bool, defer_drain, true, return arc_defer_drain(budget), size_t budget)
ARC_IMPL_TOLD(void, defer_end, true, arc_defer_end(scope), arc_defer_scope scope)
ARC_IMPL_TOLD(void, context_free, true, arc_context_free(context), arc_context *context)
ARC_IMPL_TOLD(void *, atomic_load, true, return arc_atomic_load(slot), const arc_atomic *slot)
ARC_IMPL_TOLD(void, atomic_store, true, arc_atomic_store(slot, value), arc_atomic *slot,
              const void *value)
ARC_IMPL_TOLD(void *, atomic_exchange, true, return arc_atomic_exchange(slot, value),
              arc_atomic *slot, const void *value)
ARC_IMPL_TOLD(bool, atomic_compare_exchange, true,
              return arc_atomic_compare_exchange(slot, expected, desired), arc_atomic *slot,
              const void *expected, const void *desired)
ARC_IMPL_TOLD(arc_borrow, atomic_borrow, true, return arc_atomic_borrow(slot),
              const arc_atomic *slot)
ARC_IMPL_TOLD(void, borrow_end, true, arc_borrow_end(borrow), arc_borrow *borrow)
ARC_IMPL_TOLD(void, layout_copy, true, arc_layout_copy(layout, to, from), const arc_type *layout,
              void *to, const void *from)
ARC_IMPL_TOLD(void, layout_store, true, arc_layout_store(layout, owner, to, from),
              const arc_type *layout, const void *owner, void *to, const void *from)
ARC_IMPL_TOLD(void, layout_store_move, true, arc_layout_store_move(layout, owner, to, from),
              const arc_type *layout, const void *owner, void *to, void *from)
ARC_IMPL_TOLD(void, layout_drop, true, arc_layout_drop(layout, owner, to), const arc_type *layout,
              const void *owner, void *to)
ARC_IMPL_TOLD(arc_unowned, unowned_make, true, return arc_unowned_make(target), const void *target)
ARC_IMPL_TOLD(void, collector_add, true, arc_collector_add(collector, object),
              arc_collector *collector, const void *object)
ARC_IMPL_TOLD(size_t, collect, true, return arc_collect(collector), arc_collector *collector)
ARC_IMPL_TOLD(size_t, collect_if_due, true, return arc_collect_if_due(collector),
              arc_collector *collector)
ARC_IMPL_TOLD(void, weak_map_set, true, arc_weak_map_set(map, key, value), arc_weak_map *map,
              const void *key, const void *value)
ARC_IMPL_TOLD(void *, weak_map_get, true, return arc_weak_map_get(map, key),
              const arc_weak_map *map, const void *key)
ARC_IMPL_TOLD(bool, weak_map_remove, true, return arc_weak_map_remove(map, key), arc_weak_map *map,
              const void *key)
ARC_IMPL_TOLD(size_t, weak_map_count, true, return arc_weak_map_count(map), const arc_weak_map *map)
ARC_IMPL_TOLD(arc_notice, on_death, true, return arc_on_death(object, callback, context),
              const void *object, void (*callback)(void *), void *context)

#undef arc_publish
#undef arc_make_immortal
#define arc_publish(p)                                                                             \
    ARC_IMPL_AS(p, (ARC_IMPL_CHECK_HANDLE(p), ARC_IMPL_TELL(publish, (const void *)(p))))
#define arc_make_immortal(p) ARC_IMPL_AS(p, ARC_IMPL_TELL(make_immortal, p))
#define arc_free(...) ARC_IMPL_TELL(free, __VA_ARGS__)
#define arc_teardown(...) ARC_IMPL_TELL(teardown, __VA_ARGS__)
#define arc_adopt(...) ARC_IMPL_TELL(adopt, __VA_ARGS__)
#define arc_count(...) ARC_IMPL_TELL(count, __VA_ARGS__)
#define arc_local_begin(...) ARC_IMPL_TELL(local_begin, __VA_ARGS__)
#define arc_local_end(...) ARC_IMPL_TELL(local_end, __VA_ARGS__)
#define arc_region_begin(...) ARC_IMPL_TELL(region_begin, __VA_ARGS__)
#define arc_region_end(...) ARC_IMPL_TELL(region_end, __VA_ARGS__)
#define arc_reuse_discard(...) ARC_IMPL_TELL(reuse_discard, __VA_ARGS__)
#define arc_resize_flex_move(...) ARC_IMPL_TELL(resize_flex_move, __VA_ARGS__)
#define arc_defer_drain(...) ARC_IMPL_TELL(defer_drain, __VA_ARGS__)
#define arc_defer_end(...) ARC_IMPL_TELL(defer_end, __VA_ARGS__)
#define arc_context_free(...) ARC_IMPL_TELL(context_free, __VA_ARGS__)
#define arc_atomic_load(...) ARC_IMPL_TELL(atomic_load, __VA_ARGS__)
#define arc_atomic_store(...) ARC_IMPL_TELL(atomic_store, __VA_ARGS__)
#define arc_atomic_exchange(...) ARC_IMPL_TELL(atomic_exchange, __VA_ARGS__)
#define arc_atomic_compare_exchange(...) ARC_IMPL_TELL(atomic_compare_exchange, __VA_ARGS__)
#define arc_atomic_borrow(...) ARC_IMPL_TELL(atomic_borrow, __VA_ARGS__)
#define arc_borrow_end(...) ARC_IMPL_TELL(borrow_end, __VA_ARGS__)
#define arc_layout_copy(...) ARC_IMPL_TELL(layout_copy, __VA_ARGS__)
#define arc_layout_store(...) ARC_IMPL_TELL(layout_store, __VA_ARGS__)
#define arc_layout_store_move(...) ARC_IMPL_TELL(layout_store_move, __VA_ARGS__)
#define arc_layout_drop(...) ARC_IMPL_TELL(layout_drop, __VA_ARGS__)
#define arc_unowned_make(...) ARC_IMPL_TELL(unowned_make, __VA_ARGS__)
#define arc_collector_add(...) ARC_IMPL_TELL(collector_add, __VA_ARGS__)
#define arc_collect(...) ARC_IMPL_TELL(collect, __VA_ARGS__)
#define arc_collect_if_due(...) ARC_IMPL_TELL(collect_if_due, __VA_ARGS__)
#define arc_weak_map_set(...) ARC_IMPL_TELL(weak_map_set, __VA_ARGS__)
#define arc_weak_map_get(...) ARC_IMPL_TELL(weak_map_get, __VA_ARGS__)
#define arc_weak_map_remove(...) ARC_IMPL_TELL(weak_map_remove, __VA_ARGS__)
#define arc_weak_map_count(...) ARC_IMPL_TELL(weak_map_count, __VA_ARGS__)
#define arc_on_death(...) ARC_IMPL_TELL(on_death, __VA_ARGS__)

#endif

#endif

// Not API: the steps of arc::make before and after the constructor.
//
// A constructor may overwrite the whole instance before that of arc::object runs, so the header
// cannot wait in place. It is handed over in two thread-local variables. The arguments of a base's
// constructor may make other objects meanwhile, and each of those puts the variables back.
#ifndef ARCRT_CXX_IMPL_BIRTH_HPP
#define ARCRT_CXX_IMPL_BIRTH_HPP

#include <arcrt/cxx/impl/descriptor.hpp>

namespace arc::impl {

// For a birth that needs the library, or interrupts another.
struct detour {
    arc_header header;
    const void *outer_place;
    const arc_header *outer_header;
    unsigned missed_before;
};

inline void *try_allocate(const arc_type *type, size_t alignment) noexcept {
    if (alignment <= ARC_IMPL_GRAIN)
        return (arc_try_alloc)(type, type->size);
    void *block = std::malloc(type->size + alignment + sizeof(arc_header));
    if (!block)
        return nullptr;
    uintptr_t least = reinterpret_cast<uintptr_t>(block) + sizeof block + sizeof(arc_header);
    auto *header = reinterpret_cast<arc_header *>((least + alignment - 1) & ~(alignment - 1)) - 1;
    reinterpret_cast<void **>(header)[-1] = block;
    return (arc_init)(header, type);
}

// Static, so that a file built without exceptions cannot lend its copy to one built with them.
__attribute__((noinline, cold)) static inline void *
begin_detour(detour &saved, const class_type *type, size_t alignment) {
    void *header = nullptr;
    while (!(header = try_allocate(type, alignment))) {
        if (std::new_handler handler = std::get_new_handler())
            handler();
        else
#ifdef __cpp_exceptions
            throw std::bad_alloc();
#else
            arc_impl_raise(ARC_FAULT_OUT_OF_MEMORY, type, "out of memory for a ", "");
#endif
    }
    saved = {type->displacement ? arc_header{type, 0, 0} : *arc_impl_header(header),
             ARC_IMPL_BIRTH(arc_impl_birth_place), ARC_IMPL_BIRTH(arc_impl_birth_header),
             ARC_IMPL_BIRTH(arc_impl_missed_births)};
    return header;
}

// Gives the header to an arc::object that has not taken it: its constructor was never reached, or a
// fiber yielded on the way there.
inline void hand_over(const arc_header *image, arc_header *own) noexcept {
    *own = *image;
    if (ARC_IMPL_BIRTH(arc_impl_birth_place) == own)
        ARC_IMPL_BIRTH(arc_impl_birth_place) = nullptr;
}

// The type of an object whose constructor has thrown. It has no destructor to run.
constexpr arc_type make_unfinished(void (*reclaim)(void *)) {
    arc_type type;
    type.name = "unfinished C++ object";
    type.size = sizeof(arc_header);
    type.reclaim = reclaim;
    return type;
}
ARC_IMPL_OWN inline constexpr arc_type unfinished[] = {make_unfinished(nullptr),
                                                       make_unfinished(free_over_aligned)};

__attribute__((noinline, cold)) inline void abandon(arc_header *header) noexcept {
    const arc_type *type = header->type;
    __builtin_memset(header + 1, 0, type->size - sizeof *header);
    if (arc_count(header) != 1)
        arc_defer_drain(SIZE_MAX);
    if (arc_count(header) != 1)
        arc_impl_raise_about(ARC_FAULT_RESURRECTION, header, "the constructor of ",
                             " threw, but a strong reference to the object remains");
    header->type = &unfinished[type->reclaim != nullptr];
    arc_impl_release(header);
}

// Ends a birth whose constructor has returned or thrown. `image` is what its arc::object was to
// get, and is the detour's own header if it took one.
__attribute__((noinline, cold)) inline void end_birth(const detour &saved, const arc_header *image,
                                                      arc_header *own, bool threw) noexcept {
    bool waiting = ARC_IMPL_BIRTH(arc_impl_birth_place) == own;
    ARC_IMPL_BIRTH(arc_impl_missed_births) += !waiting && !own->type;
    if ((threw && waiting) || !own->type)
        hand_over(image, own);
    if (image != &saved.header)
        return;
    ARC_IMPL_BIRTH(arc_impl_birth_place) =
        ARC_IMPL_BIRTH(arc_impl_missed_births) == saved.missed_before ? saved.outer_place : nullptr;
    ARC_IMPL_BIRTH(arc_impl_birth_header) = saved.outer_header;
}

// Publication cannot see the members of an unfinished local object, and afterwards other threads
// may be changing them, so there is no safe time to publish them.
__attribute__((noinline, cold)) inline void finish_slowly(const detour &saved,
                                                          const arc_header *image, arc_header *own,
                                                          const arc_header *header) noexcept {
    end_birth(saved, image, own, false);
    if (!(header->type->flags & ARC_TYPE_SHARED) && arc_is_shared(header))
        arc_impl_raise_about(ARC_FAULT_BAD_ARGUMENT, header, "the constructor of ",
                             " published its own object: publish it after arc::make has returned");
}

template <class Layout, class T = typename Layout::type>
class birth {
    static constexpr const class_type *type = &exact_of<Layout>.value;
    static constexpr bool is_small = Layout::size <= ARC_IMPL_SMALL_MAX && !is_over_aligned<T>;

    // The header of a new small object, as the library would make it, and what a displaced
    // arc::object gets in its place.
    ARC_IMPL_OWN static constexpr arc_header first = {
        type, (is_local<T> ? 0 : ARC_IMPL_SHARED) | 1,
        Layout::table.shape() | (Layout::finalizes ? ARC_IMPL_HOOKS : 0) |
            static_cast<uint32_t>((Layout::size + ARC_IMPL_GRAIN - 1) / ARC_IMPL_GRAIN
                                  << ARC_IMPL_LIST_SHIFT)};
    ARC_IMPL_OWN static constexpr arc_header first_own =
        start_of<T> == 0 ? first : arc_header{type, 0, 0};

  public:
    ARC_IMPL_ALWAYS explicit birth(detour &room) : saved(room) {
        if constexpr (is_small)
            if (ARC_IMPL_LIKELY(!ARC_IMPL_BIRTH(arc_impl_birth_place)))
                block = arc_impl_pop(Layout::size);
        if (ARC_IMPL_LIKELY(block)) {
            if constexpr (start_of<T> != 0)
                *arc_impl_header(block) = first;
            if constexpr (Layout::observer_follows)
                __builtin_memset(static_cast<char *>(block) + Layout::observer_at, 0,
                                 sizeof(arc_weak));
            if constexpr (Layout::flagged)
                Layout::flag(block) = false;
            Layout::zero_fields(block);
        } else {
            block = begin_detour(saved, type, alignof(T));
            image = &saved.header;
        }
        ARC_IMPL_BIRTH(arc_impl_birth_place) = own();
        ARC_IMPL_BIRTH(arc_impl_birth_header) = image;
    }

    birth(const birth &) = delete;
    birth &operator=(const birth &) = delete;

    ARC_IMPL_ALWAYS ~birth() {
        if (!block)
            return;
        __asm__ __volatile__("" : : "r"(block) : "memory");
        end_birth(saved, image, own(), true);
        abandon(arc_impl_header(block));
    }

    [[nodiscard]] ARC_IMPL_ALWAYS void *instance() const noexcept {
        return Layout::instance(block);
    }

    ARC_IMPL_ALWAYS void *finish() noexcept {
        if constexpr (Layout::flagged)
            Layout::flag(block) = true;
        if (!ARC_IMPL_LIKELY(!took_detour() && own()->type &&
                             (!is_local<T> || arc_impl_count(block) < ARC_IMPL_SHARED)))
            finish_slowly(saved, image, own(), arc_impl_header(block));
        return std::exchange(block, nullptr);
    }

    // Every birth in Debug does.
    [[nodiscard]] ARC_IMPL_ALWAYS bool took_detour() const noexcept {
        return image != &first_own;
    }

  private:
    [[nodiscard]] ARC_IMPL_ALWAYS arc_header *own() const noexcept {
        return reinterpret_cast<arc_header *>(static_cast<char *>(block) + Layout::own_at);
    }

    detour &saved;
    void *block = nullptr;
    const arc_header *image = &first_own;
};

} // namespace arc::impl

#endif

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

// How many of this thread's births have ended with their place taken over by another fiber's. That
// fiber must not put back a place that it saved before then.
ARC_IMPL_VISIBLE inline thread_local unsigned missed_births = 0;

// Debug's objects, whose count has a mode bit, keep their hooks.
__attribute__((noinline, cold)) inline void *begin_detour(detour &saved, const arc_type *type,
                                                          bool silent) {
    auto *header = static_cast<arc_header *>((arc_alloc)(type, type->size));
    if (silent && header->count == 1)
        header->info &= ~ARC_IMPL_HOOKS;
    saved = {*header, ARC_IMPL_BIRTH(arc_impl_birth_place), ARC_IMPL_BIRTH(arc_impl_birth_header),
             missed_births};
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
inline constexpr family_type unfinished = make_family("unfinished C++ object", nullptr, "");

__attribute__((noinline, cold)) inline void abandon(arc_header *header) noexcept {
    const arc_type *type = header->type;
    __builtin_memset(header + 1, 0, type->size - sizeof *header);
    if (arc_count(header) != 1)
        arc_defer_drain(SIZE_MAX);
    if (arc_count(header) != 1)
        arc_impl_raise_about(ARC_FAULT_RESURRECTION, header, "the constructor of ",
                             " threw, but a strong reference to the object remains");
    header->type = &unfinished;
    arc_impl_release(header);
}

// The count that a birth expects its constructor to leave. No object has the second.
enum expected_count : uint32_t {
    born_inline = 1,
    born_by_detour = 0xFFFFFFFF
};

// Ends a birth whose constructor has returned or thrown. `image` is the class's first header.
__attribute__((noinline, cold)) inline void end_birth(expected_count how, const detour &saved,
                                                      const arc_header *image, arc_header *own,
                                                      bool threw) noexcept {
    bool waiting = ARC_IMPL_BIRTH(arc_impl_birth_place) == own;
    missed_births += !waiting && !own->type;
    if ((threw && waiting) || !own->type)
        hand_over(how == born_inline ? image : &saved.header, own);
    if (how == born_inline)
        return;
    ARC_IMPL_BIRTH(arc_impl_birth_place) =
        missed_births == saved.missed_before ? saved.outer_place : nullptr;
    ARC_IMPL_BIRTH(arc_impl_birth_header) = saved.outer_header;
}

// Publication cannot see the members of an unfinished object, and afterwards other threads may be
// changing them, so there is no safe time to publish them.
__attribute__((noinline, cold)) inline void finish_slowly(expected_count how, const detour &saved,
                                                          const arc_header *image, arc_header *own,
                                                          const arc_header *header) noexcept {
    end_birth(how, saved, image, own, false);
    if (arc_impl_count(header) & ARC_IMPL_SHARED)
        arc_impl_raise_about(ARC_FAULT_BAD_ARGUMENT, header, "the constructor of ",
                             " published its own object: publish it after arc::make has returned");
}

// The header of a new instance. It is right from the start, and quicker once start-up has found
// that the class is silent.
template <class T>
inline arc_header first_header = {
    &exact_of<T>.value, 1,
    table_of<T>.shape() | ARC_IMPL_HOOKS |
        static_cast<uint32_t>((size_of<T> + ARC_IMPL_GRAIN - 1) / ARC_IMPL_GRAIN
                              << ARC_IMPL_LIST_SHIFT)};

template <class T>
bool drop_hooks_if_silent() noexcept {
    if (is_silent<T>())
        __atomic_fetch_and(&first_header<T>.info, ~ARC_IMPL_HOOKS, __ATOMIC_RELAXED);
    return true;
}

template <class T>
inline const bool is_probed_at_start_up = drop_hooks_if_silent<T>();

template <class T>
class birth {
  public:
    ARC_IMPL_ALWAYS explicit birth(detour &room) : saved(room) {
        if constexpr (may_be_silent<T>)
            (void)&is_probed_at_start_up<T>;
        if constexpr (size_of<T> <= ARC_IMPL_SMALL_MAX)
            if (ARC_IMPL_LIKELY(!ARC_IMPL_BIRTH(arc_impl_birth_place)))
                block = arc_impl_pop(size_of<T>);
        const arc_header *image = &first_header<T>;
        if (ARC_IMPL_LIKELY(block)) {
            if constexpr (start_of<T> != 0)
                *arc_impl_header(block) = *image;
            if constexpr (tally_of<T>::slots != 0 || tally_of<T>::flagged)
                zero_body<size_of<T>>(block);
        } else {
            block = begin_detour(saved, &exact_of<T>.value, is_silent<T>());
            image = &saved.header;
            how = born_by_detour;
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
        end_birth(how, saved, &first_header<T>, own(), true);
        abandon(arc_impl_header(block));
    }

    [[nodiscard]] ARC_IMPL_ALWAYS void *instance() const noexcept {
        return instance_at<T>(block);
    }

    ARC_IMPL_ALWAYS void *finish() noexcept {
        if constexpr (tally_of<T>::flagged)
            *exists_flag<T>(block) = true;
        const arc_header *header = arc_impl_header(block);
        if (!ARC_IMPL_LIKELY(arc_impl_count(header) == how && (start_of<T> == 0 || own()->type)))
            finish_slowly(how, saved, &first_header<T>, own(), header);
        return std::exchange(block, nullptr);
    }

  private:
    [[nodiscard]] ARC_IMPL_ALWAYS arc_header *own() const noexcept {
        return reinterpret_cast<arc_header *>(static_cast<char *>(block) + start_of<T> +
                                              base_offset<T>);
    }

    detour &saved;
    void *block = nullptr;
    expected_count how = born_inline;
};

} // namespace arc::impl

#endif

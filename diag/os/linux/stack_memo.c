#include "diag/os/stack_memo.h"

#include "arc/os/tools.h"
#include "diag/os/inspect.h"

#define MIXER UINT64_C(0x9E3779B97F4A7C15)
#define FRAME_FACTOR UINT64_C(0xA648A7DD06839EB9)

/* The hash is the sum of the words, each times a random odd number of its own. Two different stacks
 * have about one chance in 2^60 of the same hash, so the memo compares nothing else. */
static const uint64_t factors[ARC_FOOTPRINT_WORDS] = {
    0x91B7584A2265B1F5, 0xCD613E30D8F16ADF, 0x1027C4D1C386BBC5, 0x1E2FEB89414C343D,
    0xC2CE6F447ED4D57B, 0x78E510617311D8A3, 0x612E7696A6CECC1B, 0x35BF992DC9E9C617,
    0x7CE42C8218072E8D, 0xE4B06CE60741C7A9, 0x63CA828DD5F4B3B3, 0x9B810E766EC9D287,
    0xC4647159C324C985, 0xB2221A58008A05A7, 0x442E3D437204E52D, 0xCD447E35B8B6D8FF,
    0x9755D4C13A902931, 0x1A2B8F1FF1FD42A3, 0x51431193E6C3F339, 0x05B6E6E307D4BEDD};

enum {
    PAIR_BITS = 14
};

/* Threads write these with no lock. `check` is made of the hash and the contents, so a reader that
 * meets the halves of two different answers finds no match. */
typedef struct answer {
    arc_atomic_u64 check;
    arc_atomic_u64 contents; /* a hash of the libraries' identities, and below it the value */
} answer;

static answer answers[1 << PAIR_BITS][2] __attribute__((aligned(64)));

ARC_INLINE size_t guess_for(const void *frame) {
    return ((uintptr_t)frame * 65 + arc_stack_word(frame, 1)) * MIXER >> (64 - ARC_MEMO_GUESS_BITS);
}

/* A memo may pass to another thread, whose stack ends elsewhere. */
ARC_INLINE uint64_t place_of(const arc_unwinder *unwinder, const void *frame) {
    return (uintptr_t)frame ^ (uint64_t)unwinder->high << (sizeof(void *) == 8 ? 16 : 32);
}

ARC_INLINE uint64_t hash_words(const arc_memo_guess *guess, const void *frame, uint64_t key) {
    const arc_footprint *print = &guess->footprint;
    uint64_t hash = guess->seed + key * MIXER;
#pragma GCC unroll 8
    for (size_t i = 0; i < ARC_MEMO_USUAL_WORDS; i++)
        hash += arc_stack_word(frame, print->offsets[i]) * factors[i];
    for (size_t i = ARC_MEMO_USUAL_WORDS; i < print->count; i++)
        hash += arc_stack_word(frame, print->offsets[i]) * factors[i];
    return hash;
}

/* An answer may be in either place of its pair. */
ARC_INLINE answer *pair_for(uint64_t hash) {
    return answers[hash >> (64 - PAIR_BITS)];
}

ARC_INLINE bool answer_has(const answer *kept, uint64_t hash, uint64_t *contents) {
    *contents = __atomic_load_n(&kept->contents, __ATOMIC_ACQUIRE);
    return __atomic_load_n(&kept->check, __ATOMIC_RELAXED) == hash + *contents * FRAME_FACTOR;
}

static uint32_t hash_libraries(const arc_footprint *print, const void *frame) {
    uint64_t hash = 0;
    for (uint32_t left = print->libraries; left; left &= left - 1) {
        uintptr_t pc = arc_stack_word(frame, print->offsets[__builtin_ctz(left)]);
        hash = (hash + arc_library_identity(pc)) * MIXER;
    }
    return (uint32_t)(hash >> 32);
}

static ARC_NOINLINE uint32_t if_libraries_remain(const arc_footprint *print, const void *frame,
                                                 uint64_t contents) {
    return contents >> 32 == hash_libraries(print, frame) ? (uint32_t)contents : 0;
}

/* On a fiber's stack, only the frame's own page is sure to stay readable. */
static bool stays_readable(const arc_unwinder *unwinder, uintptr_t frame,
                           const arc_footprint *print) {
    uintptr_t end = frame - unwinder->low < unwinder->high - unwinder->low
                        ? unwinder->high
                        : (frame | (ARC_OS_LEAST_PAGE - 1)) + 1;
    for (size_t i = 0; i < print->count; i++)
        if (frame + print->offsets[i] * sizeof(void *) >= end)
            return false;
    return true;
}

/* Under Valgrind the memo stays empty, since a wrong guess reads words that were never set. */
void arc_stack_remember(arc_stack_memo *self, const arc_unwinder *unwinder, const void *frame,
                        const arc_footprint *footprint, uint64_t key, uint32_t value) {
    if (!footprint->count || arc_under_valgrind() ||
        !stays_readable(unwinder, (uintptr_t)frame, footprint))
        return;
    arc_memo_guess *guess = &self->guesses[guess_for(frame)];
    *guess = (arc_memo_guess){*footprint, place_of(unwinder, frame), footprint->libraries};
    for (size_t i = 0; i < footprint->count; i++)
        guess->seed = (guess->seed ^ guess->seed >> 29 ^ footprint->offsets[i]) * MIXER;
    for (size_t i = footprint->count; i < ARC_MEMO_USUAL_WORDS; i++)
        guess->footprint.offsets[i] = footprint->offsets[0];
    guess->seed += footprint->absolute ? (uintptr_t)frame * FRAME_FACTOR : 0;
    uint64_t hash = hash_words(guess, frame, key);
    answer *pair = pair_for(hash);
    uint64_t first = 0;
    uint64_t second = 0;
    /* The place that has this hash, or else an empty one, or else either. */
    size_t place = answer_has(&pair[0], hash, &first) || !first     ? 0
                   : answer_has(&pair[1], hash, &second) || !second ? 1
                                                                    : value & 1;
    uint64_t contents = (uint64_t)hash_libraries(footprint, frame) << 32 | value;
    if (answer_has(&pair[place], hash, &first) && first == contents)
        return;
    __atomic_store_n(&pair[place].contents, contents, __ATOMIC_RELEASE);
    __atomic_store_n(&pair[place].check, hash + contents * FRAME_FACTOR, __ATOMIC_RELAXED);
}

uint32_t arc_stack_recall(const arc_stack_memo *self, const arc_unwinder *unwinder,
                          const void *frame, uint64_t key) {
    const arc_memo_guess *guess = &self->guesses[guess_for(frame)];
    if (ARC_UNLIKELY(guess->place != place_of(unwinder, frame)))
        return 0;
    uint64_t hash = hash_words(guess, frame, key);
    const answer *pair = pair_for(hash);
    uint64_t contents = 0;
    if (ARC_UNLIKELY(!answer_has(&pair[0], hash, &contents)) &&
        !answer_has(&pair[1], hash, &contents))
        return 0;
    return guess->footprint.libraries ? if_libraries_remain(&guess->footprint, frame, contents)
                                      : (uint32_t)contents;
}

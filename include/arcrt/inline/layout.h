/* Not API: the bits of the header and the thread state that inline code reads. All of it is ABI,
 * and changes only with the SONAME. */
#ifndef ARCRT_INLINE_LAYOUT_H
#define ARCRT_INLINE_LAYOUT_H

#include <arcrt/type.h>

/* header.count is two mode bits and a 30-bit number n.
 *
 *   SHARED    published: every access is atomic
 *   CHECKED   every operation goes out of line (Debug, and shared objects under TSan)
 *
 *   0 < n < LIMIT        n references
 *   LIMIT <= n < BAND    still exact: a guard zone for increments that were already under way.
 *                        The next retain stores STUCK.
 *   BAND <= n            immortal or stuck. STUCK is mid-band, so that threads caught between
 *                        their test and their update cannot move n out of it.
 *
 * Inline code handles only 0 < n < LIMIT without CHECKED. */
#define ARC_IMPL_SHARED 0x80000000U
#define ARC_IMPL_CHECKED 0x40000000U
#define ARC_IMPL_NUMBER 0x3FFFFFFFU
#define ARC_IMPL_LIMIT 0x20000000U
#define ARC_IMPL_BAND 0x28000000U
#define ARC_IMPL_STUCK 0x34000000U

/* header.info is the storage class, the OBSERVED bit, and 28 bits that are the registry index of
 * an observed object. Otherwise they hold DYING, the progress of a death, and the shape; the
 * registry entry keeps the shape while the object is observed. The two highest storage classes are
 * the library's, for a collector's candidates, and inline code leaves those objects to it. */
#define ARC_IMPL_STORAGE 0xE0000000U
#define ARC_IMPL_SMALL 0x00000000U  /* a block in a size-class page */
#define ARC_IMPL_LARGE 0x20000000U  /* an allocation of its own */
#define ARC_IMPL_CALLER 0x40000000U /* given to arc_init */
#define ARC_IMPL_STACK 0x60000000U
#define ARC_IMPL_REGION 0x80000000U /* the region holds one count */
#define ARC_IMPL_STATIC 0xA0000000U
#define ARC_IMPL_OBSERVED 0x10000000U
#define ARC_IMPL_INDEX 0x0FFFFFFFU
#define ARC_IMPL_DYING 0x08000000U
/* The object was allocated larger than type->size, so inline code must not reuse its storage. */
#define ARC_IMPL_LONGER 0x04000000U
/* Until a small object dies, these bits may say which of the thread's free lists its block belongs
 * on. If they are zero, the block's page says. */
#define ARC_IMPL_LIST 0x00FF0000U
#define ARC_IMPL_LIST_SHIFT 16

/* The shape lets death and publication skip the descriptor for most types. */
#define ARC_IMPL_SHAPE 0xFFFFU
#define ARC_IMPL_MASK 0x1FFFU     /* bit i: word i after the header is a strong field */
#define ARC_IMPL_OBSERVES 0x2000U /* has weak or unowned fields */
#define ARC_IMPL_TABLE 0x4000U    /* the mask cannot express the strong fields, and is zero */
#define ARC_IMPL_HOOKS 0x8000U    /* has an owner, or a hook other than describe */
#define ARC_IMPL_MASK_WORDS 13U

#define ARC_IMPL_GRAIN 16U
#define ARC_IMPL_SMALL_MAX 512U
#define ARC_IMPL_CLASSES (ARC_IMPL_SMALL_MAX / ARC_IMPL_GRAIN + 1)

typedef struct arc_impl_thread_state {
    /* Blocks of 16 * i bytes, linked through their first word. Debug leaves them all empty. */
    void *free[ARC_IMPL_CLASSES];
    /* Free registry entries: the first of a list, and how many more the list has room for. */
    uint32_t first_entry;
    uint16_t entry_room;
    bool waiting;   /* a death may have to wait */
    bool unchecked; /* the library has said that neither Debug nor TSan needs to see each call */
} arc_impl_thread_state;

/* The initial-exec model is the quickest, but dlopen has room for few modules that use it, or none.
 * So code that may go into a plugin asks the loader, unless it is built with ARC_IMPL_STATIC_TLS.
 */
#if defined(__linux__) && defined(__PIC__) && !defined(__PIE__) && !defined(ARC_IMPL_STATIC_TLS)
#define ARC_IMPL_DYNAMIC_TLS 1
#define ARC_IMPL_TLS_MODEL
#else
#define ARC_IMPL_TLS_MODEL __attribute__((tls_model("initial-exec")))
#endif

ARC_API __thread arc_impl_thread_state arc_impl_thread ARC_IMPL_TLS_MODEL;

/* A compiler may keep a thread-local's address across a call, after which a fiber may be on another
 * thread. ARC_IMPL_THREAD_ADDRESS(name) works it out at each use. ARC_IMPL_THREAD_LOCAL(T, name) is
 * the same in the form that is quickest to read through: on x86-64, relative to the segment
 * register. Neither may be kept across a hook. */
#if defined(__x86_64__) && defined(__LP64__) && !defined(__clang_analyzer__)
#ifdef ARC_IMPL_DYNAMIC_TLS
/* A TLS descriptor should preserve every register but rax. Before 2.40, glibc's may change the
 * vector registers, and needs an aligned stack. */
#if defined(__AVX512F__)
#define ARC_IMPL_MORE_VECTORS                                                                      \
    , "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",    \
        "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5",  \
        "k6", "k7"
#else
#define ARC_IMPL_MORE_VECTORS
#endif
#if defined(__SSE__)
#define ARC_IMPL_VECTORS                                                                           \
    , "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",     \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15" ARC_IMPL_MORE_VECTORS
#else
#define ARC_IMPL_VECTORS
#endif
/* The first instruction gives the address of the descriptor. Where the offset is the same for every
 * thread, as in an executable, the linker has it give the offset, which is negative. The call steps
 * over the 128 bytes below the stack pointer, which the function may be using. */
#define ARC_IMPL_THREAD_OFFSET(name)                                                               \
    __extension__({                                                                                \
        intptr_t arc_impl_offset;                                                                  \
        __asm__("{|.att_syntax\n\t}leaq " #name "@tlsdesc(%%rip), %%rax"                           \
                "{|\n\t.intel_syntax noprefix}"                                                    \
                : "=a"(arc_impl_offset));                                                          \
        if (__builtin_expect(arc_impl_offset >= 0, 0))                                             \
            __asm__ __volatile__("{|.att_syntax\n\t}movq %%rsp, %%r11\n\t"                         \
                                 "addq $-128, %%rsp\n\tandq $-16, %%rsp\n\t"                       \
                                 "call *" #name "@tlscall(%%rax)\n\t"                              \
                                 "movq %%r11, %%rsp{|\n\t.intel_syntax noprefix}"                  \
                                 : "+a"(arc_impl_offset)                                           \
                                 :                                                                 \
                                 : "cc", "r11" ARC_IMPL_VECTORS);                                  \
        (uintptr_t) arc_impl_offset;                                                               \
    })
#else
#define ARC_IMPL_THREAD_OFFSET(name)                                                               \
    __extension__({                                                                                \
        uintptr_t arc_impl_offset;                                                                 \
        __asm__("{movq " #name "@gottpoff(%%rip), %0|mov %0, QWORD PTR " #name "@gottpoff[rip]}"   \
                : "=r"(arc_impl_offset));                                                          \
        arc_impl_offset;                                                                           \
    })
#endif
#define ARC_IMPL_THREAD_ADDRESS(name)                                                              \
    __extension__({                                                                                \
        uintptr_t arc_impl_base;                                                                   \
        __asm__ __volatile__("{movq %%fs:0, %0|mov %0, QWORD PTR fs:0}" : "=r"(arc_impl_base));    \
        (void *)(arc_impl_base + ARC_IMPL_THREAD_OFFSET(name));                                    \
    })
#if defined(__clang__)
/* These sanitizers would take the offset for an address. */
#if !__has_feature(memory_sanitizer) && !__has_feature(dataflow_sanitizer)
#define ARC_IMPL_NEAR __attribute__((address_space(257)))
#endif
#elif defined(__SEG_FS) && !defined(__cplusplus) && !defined(__STRICT_ANSI__)
#define ARC_IMPL_NEAR __seg_fs
#endif
#elif defined(ARC_IMPL_DYNAMIC_TLS) && defined(__aarch64__) && defined(__LP64__) &&                \
    !defined(__ARM_FEATURE_SVE) && !defined(__clang_analyzer__)
/* The call of a TLS descriptor changes only these, and the linker removes it from an executable. */
#define ARC_IMPL_THREAD_ADDRESS(name)                                                              \
    __extension__({                                                                                \
        void *arc_impl_state;                                                                      \
        __asm__ __volatile__("adrp x0, :tlsdesc:" #name "\n\t"                                     \
                             "ldr x1, [x0, #:tlsdesc_lo12:" #name "]\n\t"                          \
                             "add x0, x0, #:tlsdesc_lo12:" #name "\n\t"                            \
                             ".tlsdesccall " #name "\n\tblr x1\n\t"                                \
                             "mrs x1, tpidr_el0\n\tadd %0, x0, x1"                                 \
                             : "=r"(arc_impl_state)                                                \
                             :                                                                     \
                             : "x0", "x1", "x30", "cc");                                           \
        arc_impl_state;                                                                            \
    })
#elif defined(ARC_IMPL_DYNAMIC_TLS) && defined(__cplusplus)
#define ARC_IMPL_THREAD_ADDRESS(name)                                                              \
    []() __attribute__((noinline)) {                                                               \
        void *address = static_cast<void *>(&(name));                                              \
        __asm__ __volatile__("" : "+r"(address));                                                  \
        return address;                                                                            \
    }                                                                                              \
    ()
#elif defined(ARC_IMPL_DYNAMIC_TLS)
/* Weak, since an inline function that is not static may not call a static one. */
__attribute__((weak, noinline, visibility("hidden"))) void *arc_impl_thread_address(void);
void *arc_impl_thread_address(void) {
    void *address = &arc_impl_thread;
    __asm__ __volatile__("" : "+r"(address));
    return address;
}
#define ARC_IMPL_THREAD_ADDRESS(name) arc_impl_thread_address()
#elif defined(__i386__) && defined(__linux__) && !defined(__clang_analyzer__)
/* Position-independent code has to find its global offset table first. The pop is 1 byte long. */
#ifdef __PIC__
#define ARC_IMPL_LOAD_THREAD_OFFSET(name)                                                          \
    "call .Larc%=\n.Larc%=:\n\tpop %0\n\t"                                                         \
    "{addl $_GLOBAL_OFFSET_TABLE_+1, %0"                                                           \
    "|add %0, OFFSET _GLOBAL_OFFSET_TABLE_+1}\n\t"                                                 \
    "{movl " #name "@gotntpoff(%0), %0|mov %0, DWORD PTR [%0+" #name "@gotntpoff]}"
#else
#define ARC_IMPL_LOAD_THREAD_OFFSET(name)                                                          \
    "{movl " #name "@indntpoff, %0|mov %0, DWORD PTR [" #name "@indntpoff]}"
#endif
#define ARC_IMPL_THREAD_ADDRESS(name)                                                              \
    __extension__({                                                                                \
        uintptr_t arc_impl_base;                                                                   \
        uintptr_t arc_impl_offset;                                                                 \
        __asm__ __volatile__("{movl %%gs:0, %0|mov %0, DWORD PTR gs:0}" : "=r"(arc_impl_base));    \
        __asm__(ARC_IMPL_LOAD_THREAD_OFFSET(name) : "=r"(arc_impl_offset) : : "cc");               \
        (void *)(arc_impl_base + arc_impl_offset);                                                 \
    })
#elif defined(__aarch64__) && defined(__LP64__)
#define ARC_IMPL_THREAD_ADDRESS(name)                                                              \
    __extension__({                                                                                \
        uintptr_t arc_impl_base;                                                                   \
        size_t arc_impl_offset;                                                                    \
        __asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(arc_impl_base));                           \
        __asm__("adrp %0, :gottprel:" #name "\n\tldr %0, [%0, #:gottprel_lo12:" #name "]"          \
                : "=r"(arc_impl_offset));                                                          \
        (void *)(arc_impl_base + arc_impl_offset);                                                 \
    })
#else
#define ARC_IMPL_THREAD_ADDRESS(name) ((void *)&name)
#endif

#if defined(ARC_IMPL_NEAR) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define ARC_IMPL_IS_NEAR
#define ARC_IMPL_THREAD_LOCAL(T, name) ((ARC_IMPL_NEAR T *)ARC_IMPL_THREAD_OFFSET(name))
#else
#undef ARC_IMPL_NEAR
#define ARC_IMPL_NEAR
#define ARC_IMPL_THREAD_LOCAL(T, name) ((T *)ARC_IMPL_THREAD_ADDRESS(name))
#endif

#if defined(ARC_IMPL_IS_NEAR) && !defined(__clang__)
/* Under -fno-asm __seg_fs is an ordinary name, and no macro says so. This typedef reads either way:
 * it qualifies arc_impl_state, or it declares a function type that nothing uses. */
typedef arc_impl_thread_state arc_impl_state;
#define arc_impl_self()                                                                            \
    __extension__({                                                                                \
        _Pragma("GCC diagnostic push")                                                             \
            _Pragma("GCC diagnostic ignored \"-Wshadow\"") typedef arc_impl_thread_state __seg_fs( \
                arc_impl_state) __attribute__((unused));                                           \
        _Pragma("GCC diagnostic pop")(arc_impl_state *) __builtin_choose_expr(                     \
            __builtin_types_compatible_p(arc_impl_state *, arc_impl_thread_state *),               \
            ARC_IMPL_THREAD_ADDRESS(arc_impl_thread), ARC_IMPL_THREAD_OFFSET(arc_impl_thread));    \
    })
#else
ARC_IMPL_INLINE ARC_IMPL_NEAR arc_impl_thread_state *arc_impl_self(void) {
    return ARC_IMPL_THREAD_LOCAL(arc_impl_thread_state, arc_impl_thread);
}
#endif

ARC_IMPL_INLINE arc_header *arc_impl_header(const void *object) {
    return (arc_header *)(uintptr_t)object;
}

/* Relaxed: this only chooses a path, and the mode of an object that others can see is fixed. */
ARC_IMPL_INLINE uint32_t arc_impl_count(const void *object) {
    return __atomic_load_n(&arc_impl_header(object)->count, __ATOMIC_RELAXED);
}

ARC_IMPL_INLINE bool arc_impl_is_object(const void *word) {
    return word != NULL && ((uintptr_t)word & 7U) == 0;
}

ARC_IMPL_INLINE size_t arc_impl_round(size_t size) {
    return (size + ARC_IMPL_GRAIN - 1) & ~(size_t)(ARC_IMPL_GRAIN - 1);
}

/* The LIST bits for a block of `size` bytes. */
ARC_IMPL_INLINE uint32_t arc_impl_list_bits(size_t size) {
    size_t list = size <= ARC_IMPL_SMALL_MAX ? arc_impl_round(size) / ARC_IMPL_GRAIN : 0;
    return (uint32_t)list << ARC_IMPL_LIST_SHIFT;
}

/* The field that the lowest bit of a non-empty mask stands for. */
ARC_IMPL_INLINE arc_impl_slot *arc_impl_masked_slot(arc_header *object, uint32_t mask) {
    return (arc_impl_slot *)(object + 1) + (unsigned)__builtin_ctz(mask);
}

#endif

/* What clang's generated code calls and lays out. The specifications are the "Runtime support"
 * section of clang's Automatic Reference Counting document, and its Block ABI document. */
#ifndef CLANG_ABI_H
#define CLANG_ABI_H

#include <arcrt/block.h>

ARC_API void *objc_retain(void *value);
ARC_API void objc_release(void *value);
ARC_API void objc_storeStrong(void **slot, void *value);
ARC_API void *objc_retainBlock(void *value);

ARC_API void *objc_autoreleasePoolPush(void);
ARC_API void objc_autoreleasePoolPop(void *pool);
ARC_API void *objc_autorelease(void *value);
ARC_API void *objc_retainAutorelease(void *value);
ARC_API void *objc_autoreleaseReturnValue(void *value);
ARC_API void *objc_retainAutoreleaseReturnValue(void *value);
ARC_API void *objc_retainAutoreleasedReturnValue(void *value);
ARC_API void *objc_unsafeClaimAutoreleasedReturnValue(void *value);

ARC_API void *objc_initWeak(arc_weak *slot, void *value);
ARC_API void *objc_storeWeak(arc_weak *slot, void *value);
ARC_API void *objc_loadWeak(arc_weak *slot);
ARC_API void *objc_loadWeakRetained(arc_weak *slot);
ARC_API void objc_copyWeak(arc_weak *to, arc_weak *from);
ARC_API void objc_moveWeak(arc_weak *to, arc_weak *from);
ARC_API void objc_destroyWeak(arc_weak *slot);

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the Block ABI's names */
ARC_API void _Block_object_assign(void *slot, const void *value, int flags);
ARC_API void _Block_object_dispose(const void *value, int flags);

/* Only the addresses matter: one of them is the first word of every block literal. */
ARC_API void *_NSConcreteStackBlock[32];
ARC_API void *_NSConcreteGlobalBlock[32];
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The flags of a block and of a __block variable. */
enum {
    IS_NOESCAPE = 1 << 23,
    HAS_HELPERS = 1 << 25,
    HAS_CXX_OBJECTS = 1 << 26
};

/* The flags of _Block_object_assign and _Block_object_dispose. */
enum {
    FIELD_IS_BLOCK = 7,
    FIELD_IS_BYREF = 8,
    FIELD_IS_WEAK = 16,
    CALLED_FOR_BYREF = 128
};

typedef struct block_descriptor {
    unsigned long reserved;
    unsigned long size;
    void (*copy)(void *to, const void *from); /* these two exist with HAS_HELPERS */
    void (*dispose)(const void *block);
} block_descriptor;

/* The captures follow. */
typedef struct block_literal {
    void *isa;
    int flags;
    int reserved;
    void (*invoke)(void);
    const block_descriptor *descriptor;
} block_literal;

/* A __block variable. With HAS_HELPERS its byref_helpers follow, and the variable comes last. */
typedef struct byref {
    void *isa;
    struct byref *forwarding;
    uint32_t flags;
    uint32_t size;
} byref;

typedef struct byref_helpers {
    void (*keep)(byref *to, byref *from);
    void (*dispose)(byref *variable);
} byref_helpers;

/* In Objective-C, the top bits of a byref's flags say what the variable is. */
#define BYREF_KIND 0xF0000000U
#define BYREF_IS_STRUCT 0x10000000U
#define BYREF_IS_STRONG 0x30000000U

#endif

/* Small objects that own much, beside a large one that owns nothing. */
#include <arcrt.h>

typedef struct Large {
    arc_header arc;
    char bytes[1008];
} Large;

typedef struct Image {
    arc_header arc;
    size_t pixels;
} Image;

typedef struct Photo {
    Image image;
} Photo;

/* The alignment gives these the same size with 32-bit pointers as with 64-bit ones. */
typedef struct __attribute__((aligned(16))) Vector {
    arc_header arc;
    void **items;
    size_t count;
} Vector;

typedef struct __attribute__((aligned(16))) Pooled {
    arc_header arc;
    void **items;
    size_t count;
} Pooled;

static size_t image_size(const void *self) {
    return ((const Image *)self)->pixels;
}

static void leave_buffer(void *self, void *buffer) {
    (void)self;
    (void)buffer;
}

ARC_TYPE(Large);
ARC_TYPE(Image, .extra_size = image_size);
ARC_SUBTYPE(Photo, Image);
ARC_TYPE(Vector, ARC_FIELDS(ARC_STRONG_BUFFER(Vector, items, count)));
ARC_TYPE(Pooled, ARC_FIELDS(ARC_STRONG_BUFFER(Pooled, items, count)), .free_buffer = leave_buffer);

static void leak(void) {
    static void *pool[8000 / sizeof(void *)];
    (void)arc_new(Large);
    arc_new(Photo)->image.pixels = 50000;

    Vector *roomy = arc_new(Vector);
    roomy->items = calloc(1, 1 << 20);

    Pooled *pooled = arc_new(Pooled);
    Image *held = arc_new(Image);
    held->pixels = 7;
    pool[0] = held;
    pooled->items = pool;
    pooled->count = sizeof pool / sizeof *pool;
}

int main(void) {
    leak();
    return 0;
}

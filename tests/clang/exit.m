/* Autoreleases with no pool, from main, an exit handler and a destructor. All must die before
 * Debug's report. */
#include <arcrt/clang.h>

ARC_STRUCT(Note, const char *text;);

static void note_finalize(Note *self) {
    puts(self->text);
}

ARC_STRUCT_TYPE(Note, ARC_FINALIZER(Note, note_finalize));

static __attribute__((noinline)) void make_into(Note **out, const char *text) {
    Note *note = arc_make(Note);
    note->text = text;
    *out = note;
}

static void leave(const char *text) {
    Note *note;
    make_into(&note, text);
}

static void handler(void) {
    leave("handler");
}

__attribute__((destructor)) static void destructor(void) {
    leave("destructor");
}

int main(void) {
    leave("main");
    return atexit(handler);
}

/* A C program that uses arcrt and library.cpp: linked, or else loaded from its argument. */
#include <arcrt.h>
#include <dlfcn.h>

typedef void runner(void (*callback)(void));
runner library_run;

typedef struct Call {
    arc_header arc;
} Call;

static int calls;

static void call_finalize(void *self) {
    (void)self;
    calls++;
}

static ARC_TYPE(Call, .finalize = call_finalize);

static void callback(void) {
    arc_release(arc_new(Call));
}

int main(int argc, char **argv) {
    callback();
#ifdef LINKED
    (void)argc;
    (void)argv;
    runner *run = library_run;
#else
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    runner *run = library ? (runner *)dlsym(library, "library_run") : NULL;
    if (!run)
        return 1;
#endif
    run(callback);
    printf("%d calls\n", calls);
}

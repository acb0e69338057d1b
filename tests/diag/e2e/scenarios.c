/* Does what each argument says, in order: STEP or STEP=VALUE. */
#include <arcrt.h>

#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Icon {
    arc_header arc;
} Icon;

/* The alignment gives these the same size with 32-bit pointers as with 64-bit ones. */
typedef struct __attribute__((aligned(16))) Window {
    arc_header arc;
    void *toolbar;
    const char *title;
} Window;

typedef struct __attribute__((aligned(16))) Toolbar {
    arc_header arc;
    Window *owner;
    Icon *icon;
} Toolbar;

typedef struct Shelf {
    arc_header arc;
    void **items;
    size_t length;
} Shelf;

static void describe_window(const void *self, char *buffer, size_t size) {
    (void)snprintf(buffer, size, "%s", ((const Window *)self)->title);
}

static ARC_TYPE(Icon);
static ARC_TYPE(Window, ARC_FIELDS(ARC_STRONG(Window, toolbar)), .describe = describe_window);
static ARC_TYPE(Toolbar, ARC_FIELDS(ARC_STRONG(Toolbar, owner), ARC_STRONG(Toolbar, icon)));
static ARC_TYPE(Shelf, ARC_FIELDS(ARC_STRONG_BUFFER(Shelf, items, length)));

static const char *value;

static int number(void) {
    return (int)strtol(value, NULL, 10);
}

static Window *window_open(void) {
    Window *window = arc_new(Window);
    Toolbar *toolbar = window->toolbar = arc_new(Toolbar);
    window->title = "main";
    toolbar->owner = arc_retain(window);
    toolbar->icon = arc_new(Icon);
    return window;
}

static void clean(void) {
    arc_release(arc_new(Icon));
}

static void cycles(void) {
    for (int i = 0; i < number(); i++)
        arc_release(window_open());
}

static void shared_cycle(void) {
    arc_release(arc_publish(window_open()));
}

static void outstanding(void) {
    (void)arc_new(Icon);
}

/* The first time it makes an Icon, and the second a cycle that takes it over. */
static void hand_on(void) {
    static Icon *kept;
    if (!kept) {
        kept = arc_new(Icon);
        return;
    }
    ARC_AUTO Window *window = window_open();
    arc_store_move((Toolbar *)window->toolbar, icon, arc_take(&kept));
}

static void rooted(void) {
    static Icon *global;
    arc_diag_root(&global);
    global = arc_new(Icon);
}

/* The value is the name of the type and of the field, and the label. */
static void named(void) {
    arc_field *field = calloc(1, sizeof *field);
    arc_type *type = calloc(1, sizeof *type);
    if (!field || !type)
        abort();
    *field = (arc_field){value, ARC_FIELD_STRONG, .offset = offsetof(Window, toolbar)};
    *type = (arc_type){value, sizeof(Window), .fields = field, .field_count = 1,
                       .describe = describe_window};
    ARC_AUTO Window *window = arc_alloc(type, type->size);
    window->title = value;
    window->toolbar = arc_retain(window);
}

static void misuse(void) {
    static Window *global;
    arc_diag_root(&global);
    global = arc_publish(arc_new(Window));
    global->toolbar = arc_new(Icon);
}

static Icon *released_late[2];

static void release_in_handler(void) {
    arc_release(released_late[0]);
}

__attribute__((destructor)) static void release_in_destructor(void) {
    arc_release(released_late[1]);
}

/* Leaves work for every stage of exit, and output in the buffer. */
static void late(void) {
    released_late[0] = arc_new(Icon);
    released_late[1] = arc_new(Icon);
    if (atexit(release_in_handler) != 0)
        abort();
    (void)arc_defer_begin();
    clean();
    printf("buffered output");
}

static void tiers(void) {
    ARC_LOCAL(Icon, local);
    arc_region *region = arc_region_begin(0);
    for (int i = 0; i < 3; i++)
        arc_release(arc_region_new(region, Icon));
    arc_region_end(region);
    Icon *icon = arc_new(Icon);
    icon = arc_new_reusing(Icon, arc_release_for_reuse(icon));
    arc_weak observer = arc_weak_make(arc_publish(icon));
    arc_release(arc_weak_load(&observer));
    arc_defer_scope scope = arc_defer_begin();
    arc_release(icon);
    arc_defer_end(scope);
}

static pthread_barrier_t started;

static void start(void *(*body)(void *)) {
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    if (pthread_create(&thread, NULL, body, NULL) != 0)
        abort();
    pthread_barrier_wait(&started);
}

/* Stops with a buffer that cannot be read, as between a realloc and the store of its result. */
static void *stall(void *unused) {
    Shelf *shelf = arc_new(Shelf);
    shelf->items = (void **)(uintptr_t)0x1000;
    shelf->length = 1;
    pthread_barrier_wait(&started);
    pause();
    return unused;
}

static void *work(void *unused) {
    pthread_barrier_wait(&started);
    for (;;) {
        ARC_AUTO Window *window = arc_publish(window_open());
        arc_teardown(window);
    }
    return unused;
}

static void stalled_thread(void) {
    start(stall);
}

static void busy_thread(void) {
    start(work);
}

/* The child takes the steps up to the next exit, and the parent those after it. */
static char **steps;

static void fork_child(void) {
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        return;
    waitpid(child, &status, 0);
    printf("%d %d\n", (int)child, status);
    while (*steps && strncmp(*steps++, "exit", 4) != 0)
        continue;
}

static void plugin(void) {
    void *handle = dlopen(value, RTLD_NOW);
    if (!handle || dlclose(handle) != 0)
        errx(EXIT_FAILURE, "%s", dlerror());
}

static void change_directory(void) {
    if (chdir(value) != 0)
        abort();
}

static void use_up_descriptors(void) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){STDERR_FILENO + 1, STDERR_FILENO + 1});
}

static void end(void) {
    exit(number());
}

static void end_at_once(void) {
    _exit(number());
}

static void die(void) {
    (void)raise(number());
}

static void wait_for_a_signal(void) {
    puts("waiting");
    (void)fflush(stdout);
    pause();
}

static const struct {
    const char *name;
    void (*take)(void);
} known[] = {{"clean", clean},
             {"cycles", cycles},
             {"shared_cycle", shared_cycle},
             {"outstanding", outstanding},
             {"hand_on", hand_on},
             {"rooted", rooted},
             {"named", named},
             {"misuse", misuse},
             {"late", late},
             {"tiers", tiers},
             {"stalled_thread", stalled_thread},
             {"busy_thread", busy_thread},
             {"fork", fork_child},
             {"plugin", plugin},
             {"chdir", change_directory},
             {"no_descriptors", use_up_descriptors},
             {"exit", end},
             {"_exit", end_at_once},
             {"signal", die},
             {"wait", wait_for_a_signal}};

int main(int count, char **arguments) {
    (void)count;
    for (steps = arguments + 1; *steps;) {
        char *rest = *steps++;
        const char *name = strsep(&rest, "=");
        value = rest ? rest : "1";
        size_t i = 0;
        while (strcmp(known[i].name, name) != 0)
            if (++i == sizeof known / sizeof *known)
                errx(EXIT_FAILURE, "unknown step %s", name);
        known[i].take();
    }
}

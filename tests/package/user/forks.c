/* Forks while other threads take memory from the source of pages and give it back. One prepare
 * handler is older than the runtime's own, and waits until each of those threads has done so. */
#include <arcrt.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 2,
    FORKS = 40,
    SECONDS_TO_DEADLOCK = 60
};

typedef struct Node {
    arc_header arc;
    struct Node *next;
    arc_weak previous;
    char text[];
} Node;
static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, next), ARC_WEAK(Node, previous)));

static _Atomic unsigned rounds[THREADS];
static _Atomic bool stopping;
static bool handler_waits;

static void use_new_memory(void) {
    Node *list = arc_new_flex(Node, text, 2 << 20);
    for (size_t i = 0; i < 1000; i++) {
        Node *node = arc_new_flex(Node, text, i * 4);
        arc_weak_store(list, previous, node);
        node->next = list;
        list = node;
    }
    arc_release(list);
    arc_heap_trim();
}

static void *churn(void *count) {
    for (; !stopping; ++*(_Atomic unsigned *)count)
        use_new_memory();
    return NULL;
}

static void wait_for_the_threads(void) {
    for (size_t i = 0; handler_waits && i < THREADS; i++)
        for (unsigned seen = rounds[i]; rounds[i] - seen < 2;)
            usleep(100);
}

/* jemalloc registers its own handler at its first call, and its locks are then taken after this
 * one has returned, as prepare handlers run from the newest to the oldest. */
static void before_any_constructor(void) {
    void *volatile first = malloc(1);
    free(first);
    pthread_atfork(wait_for_the_threads, NULL, NULL);
}
static void (*const early)(void)
    __attribute__((section(".preinit_array"), used)) = before_any_constructor;

int main(void) {
    pthread_t threads[THREADS];
    alarm(SECONDS_TO_DEADLOCK);
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, churn, (void *)&rounds[i]) != 0)
            return 1;
    for (int i = 0; i < FORKS; i++) {
        handler_waits = i % 10 == 0;
        pid_t child = fork();
        if (child == 0) {
            alarm(SECONDS_TO_DEADLOCK);
            use_new_memory();
            _exit(0);
        }
        int status = 0;
        if (waitpid(child, &status, 0) != child || status != 0)
            return 2;
    }
    stopping = true;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("every fork returned");
}

/* usage: plugin_host PLUGIN unloads|stays
 *
 * A program that knows nothing of arcrt loads a plugin that uses it, calls it from threads, and
 * closes it. Only then do the threads end, and the program fork and exit. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 3,
    ROUNDS = 20
};

static bool (*work)(void);
static pthread_barrier_t barrier;

static void require(bool holds, const char *otherwise) {
    if (!holds) {
        (void)fprintf(stderr, "plugin_host: %s\n", otherwise);
        abort();
    }
}

static void *outlive_the_plugin(void *unused) {
    pthread_barrier_wait(&barrier); /* it is loaded */
    require(work(), "the plugin got a wrong result");
    pthread_barrier_wait(&barrier); /* all have called it */
    pthread_barrier_wait(&barrier); /* it is closed */
    return unused;
}

static void load_use_and_close(const char *path, bool unloads) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, outlive_the_plugin, NULL) == 0, "no thread");
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    require(plugin, plugin ? "" : dlerror());
    work = (bool (*)(void))dlsym(plugin, "plugin_work");
    require(work && work(), "the plugin does not work on the main thread");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    require(dlclose(plugin) == 0, "dlclose failed");
#ifndef __GLIBC__
    unloads = false; /* musl never unloads a library */
#endif
    require(unloads == !dlopen(path, RTLD_NOW | RTLD_NOLOAD),
            unloads ? "the plugin is still loaded" : "the plugin, runtime and all, was unloaded");
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    require(argc == 3, "usage: plugin_host PLUGIN unloads|stays");
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int round = 0; round < ROUNDS; round++)
        load_use_and_close(argv[1], strcmp(argv[2], "unloads") == 0);
    pid_t child = fork();
    if (child == 0)
        exit(EXIT_SUCCESS);
    int status = 0;
    require(waitpid(child, &status, 0) == child && status == 0, "a forked child failed");
    return EXIT_SUCCESS;
}

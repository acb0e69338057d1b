/* usage: unloader PLUGIN
 *
 * Loads a plugin, calls its main on a thread, and unloads it before that ends, more often than a
 * process has pthread keys. Then it forks. It knows nothing of arcrt. */
#include <dlfcn.h>
#include <err.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t step;
static int (*plugin_main)(void);

static void *work(void *unused) {
    if (plugin_main() != 0)
        errx(1, "the plugin failed");
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    return unused;
}

static void load_and_unload(const char *path) {
    pthread_t thread;
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        errx(1, "%s", dlerror());
    plugin_main = (int (*)(void))dlsym(plugin, "main");
    if (pthread_create(&thread, NULL, work, NULL) != 0)
        errx(1, "no thread");
    pthread_barrier_wait(&step);
    dlclose(plugin);
    if (dlopen(path, RTLD_NOW | RTLD_NOLOAD))
        errx(1, "the plugin is still loaded");
    pthread_barrier_wait(&step);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    pthread_key_t key = 0;
    if (argc != 2 || pthread_barrier_init(&step, NULL, 2) != 0 ||
        !freopen("/dev/null", "w", stdout))
        return 2;
    for (int i = 0; i < PTHREAD_KEYS_MAX + 10; i++)
        load_and_unload(argv[1]);
    if (pthread_key_create(&key, NULL) != 0)
        errx(1, "the plugins kept their pthread keys");
    while (pthread_key_create(&key, NULL) == 0)
        continue;
    load_and_unload(argv[1]);
    int status = 1;
    if (fork() == 0)
        _exit(0);
    wait(&status);
    return status != 0;
}

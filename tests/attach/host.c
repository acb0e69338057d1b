/* usage: host PLUGIN...
 * Loads each, and runs it as a subject on a thread of its own. The last makes a cycle. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <unistd.h>

typedef int entry(int count, char **arguments);

static entry *load(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        errx(1, "%s", dlerror());
    return (entry *)dlsym(plugin, "subject_main");
}

static void *run(void *path) {
    load(path)(0, NULL);
    return NULL;
}

int main(int count, char **arguments) {
    pthread_t thread;
    for (int i = 1; i < count - 1; i++)
        pthread_create(&thread, NULL, run, arguments[i]);
    return load(arguments[count - 1])(2, (char *[]){arguments[0], "cycle"});
}

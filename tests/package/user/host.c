/* usage: host local|global PLUGIN...
 *
 * Loads all the plugins, calls the main of each, and unloads them. It knows nothing of arcrt. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_ARGUMENTS = 32
};

int main(int argc, char **argv) {
    void *plugins[MAX_ARGUMENTS];
    if (argc < 3 || argc > MAX_ARGUMENTS)
        return 2;
    int scope = strcmp(argv[1], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
    for (int i = 2; i < argc; i++) {
        plugins[i] = dlopen(argv[i], RTLD_NOW | scope);
        if (!plugins[i]) {
            (void)fprintf(stderr, "host: %s\n", dlerror());
            return 1;
        }
    }
    int status = 0;
    for (int i = 2; i < argc; i++)
        status |= ((int (*)(void))dlsym(plugins[i], "main"))();
    for (int i = 2; i < argc; i++)
        dlclose(plugins[i]);
    return status;
}

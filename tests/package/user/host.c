/* Loads a plugin, calls its main, and unloads it. The host knows nothing of arcrt. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    int (*run)(void) = plugin ? (int (*)(void))dlsym(plugin, "main") : NULL;
    if (!run) {
        fprintf(stderr, "host: %s\n", argc == 2 ? dlerror() : "give one plugin");
        return 1;
    }
    int status = run();
    dlclose(plugin);
    return status;
}

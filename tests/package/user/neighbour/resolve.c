/* usage: resolve [LIBRARY] <NAMES
 *
 * Loads LIBRARY for all to see, and then the C++ library. For each name, prints the file that the
 * C++ library's references to it would bind to. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#endif
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc > 1 && !dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL)) {
        (void)fprintf(stderr, "resolve: %s\n", dlerror());
        return 1;
    }
    void *cxx = dlopen("libstdc++.so.6", RTLD_NOW);
    char name[1024];
    while (cxx && scanf("%1023s", name) == 1) {
        void *symbol = dlsym(RTLD_DEFAULT, name);
        Dl_info info;
        if (dladdr(symbol ? symbol : dlsym(cxx, name), &info))
            printf("%s %s\n", name, basename(info.dli_fname));
    }
    return !cxx;
}

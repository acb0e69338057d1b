/* Loads each library that is named, has it make an object, and unloads it. */
#include <arcrt.h>
#include <dlfcn.h>
#include <unistd.h>

int main(int count, char **arguments) {
    static const arc_type type = {.name = "T", .size = sizeof(arc_header)};
    for (int i = 1; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        void *(*const *make)(const arc_type *) = library ? dlsym(library, "make") : NULL;
        if (!make)
            return 1;
        printf("%p\n", (const void *)make);
        (*make)(&type);
        dlclose(library);
    }
    return chdir("/");
}

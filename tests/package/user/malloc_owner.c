/* Prints the file that the program's malloc comes from. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#endif
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    Dl_info info;
    if (!dladdr(dlsym(RTLD_DEFAULT, "malloc"), &info))
        return 1;
    puts(info.dli_fname);
}

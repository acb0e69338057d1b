/* Makes many short-lived types, and prints its largest size in MiB. */
#include <arcrt.h>

#include <stdio.h>
#include <sys/resource.h>

int main(void) {
    for (int i = 0; i < 150000; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "T%d", i);
        const arc_type type = {name, .size = sizeof(arc_header)};
        arc_release(arc_alloc(&type, sizeof(arc_header)));
    }
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) != 0 || printf("%ld", usage.ru_maxrss >> 10) < 0;
}

/* usage: bystander [FILE]
 * Does not use arcrt. It maps the file as data, and waits. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void map_whole(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    if (mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0) == MAP_FAILED)
        err(1, "%s", path);
}

int main(int count, char **arguments) {
    if (count > 1)
        map_whole(arguments[1]);
    (void)puts("ready");
    (void)fflush(stdout);
    return pause();
}

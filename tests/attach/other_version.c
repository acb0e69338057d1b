/* What arc-leaks can see of a runtime of another version: the note of a later one, or the format
 * of the fault messages of 1.0, which has no note. */
#include <stdio.h>
#include <unistd.h>

#ifdef NEWER
__asm__(".pushsection .note.arcrt, \"a\", %note\n"
        ".balign 4\n"
        ".long 6, 4, 2\n"
        ".asciz \"arcrt\"\n"
        ".balign 4\n"
        ".long 0\n"
        ".popsection");
#endif

int main(int count, char **arguments) {
    if (count > 1)
        (void)fprintf(stderr, "arcrt: %s\n", arguments[1]);
    dprintf(STDOUT_FILENO, "ready\n");
    return pause();
}

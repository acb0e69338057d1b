/* What arc-leaks can see of a runtime of another version: a note whose type is VERSION. */
#include <stdio.h>
#include <unistd.h>

__asm__(".pushsection .note.arcrt, \"a\", %note\n"
        ".balign 4\n"
        ".long 6, 4, " VERSION "\n"
        ".asciz \"arcrt\"\n"
        ".balign 4\n"
        ".long 0\n"
        ".popsection");

int main(void) {
    dprintf(STDOUT_FILENO, "ready\n");
    return pause();
}

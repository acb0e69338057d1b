/* usage: misuse pool|noescape|immediate
 * Makes a mistake that the adapter must stop at. */
#include <arcrt/clang.h>

#include <string.h>

void *push(void) __asm__("objc_autoreleasePoolPush");
void pop(void *pool) __asm__("objc_autoreleasePoolPop");

ARC_STRUCT(Thing, int number;);
ARC_STRUCT_TYPE(Thing);

static void export_it(__attribute__((noescape)) int (^block)(void)) {
    arc_release(arc_export(block));
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "immediate") == 0)
        return arc_import((void *)(uintptr_t)9) == NULL;
    void *outer = push();
    __autoreleasing Thing *thing = arc_make(Thing);
    int number = thing->number;
    if (count > 1 && strcmp(arguments[1], "pool") == 0) {
        void *inner = push();
        pop(outer);
        pop(inner);
    } else {
        export_it(^{
          return number;
        });
    }
}

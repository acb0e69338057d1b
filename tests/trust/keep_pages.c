/* Under a sanitizer the runtime takes each object from malloc. Linked with
 * --wrap=arc_tools_watch_malloc, this keeps the size-class heap in use, for TSan to examine. */
#include <stdbool.h>

bool no_tool_watches(void) __asm__("__wrap_arc_tools_watch_malloc");

bool no_tool_watches(void) {
    return false;
}

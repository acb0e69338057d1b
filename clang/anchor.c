/* An object file that holds only the header's arc_clang_anchor. pkg-config and CMake link it into
 * each program, because one that uses blocks need not include any header. */
#include <arcrt/block.h>

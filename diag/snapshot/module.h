/* A module is a program or a shared library, as it was loaded at one address. */
#ifndef ARC_DBG_SNAPSHOT_MODULE_H
#define ARC_DBG_SNAPSHOT_MODULE_H

#include <stdbool.h>
#include <stdint.h>

/* All that is needed to find a module's symbols from another process. It holds no pointer. */
typedef struct arc_dbg_module {
    uint64_t bias;  /* an address in the process, less the same address in the file */
    uint64_t start; /* the addresses that it took up */
    uint64_t end;
    int64_t modified; /* the file's time in nanoseconds, which stands in for a missing build id */
    uint8_t build_id[32];
    uint32_t build_id_size;
    bool unloaded;
    char path[4096];
} arc_dbg_module;

/* A *call* is a return address, with the number of its module in the top 16 bits. Modules are
 * numbered from 1, and 0 is for code that is in none. The address alone would not do: another
 * module can be loaded in an unloaded one's place. */
enum {
    ARC_DBG_MAX_MODULES = 0xFFFF
};

static inline uint64_t arc_dbg_call(uint32_t module, uint64_t address) {
    return (uint64_t)module << 48 | address << 16 >> 16;
}

static inline uint32_t arc_dbg_call_module(uint64_t call) {
    return (uint32_t)(call >> 48);
}

static inline uint64_t arc_dbg_call_address(uint64_t call) {
    return call << 16 >> 16;
}

#endif

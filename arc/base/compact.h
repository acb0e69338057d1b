/* A WebAssembly module is downloaded, so there the runtime's size comes before its speed. */
#ifndef ARC_BASE_COMPACT_H
#define ARC_BASE_COMPACT_H

#ifdef __wasm__
#define ARC_COMPACT 1
#else
#define ARC_COMPACT 0
#endif

#endif

/* musl-gcc has no kernel headers. These are the parts of this one that the tests use. */
#ifndef TESTS_LINUX_FILTER_H
#define TESTS_LINUX_FILTER_H

#include <stdint.h>

struct sock_filter {
    uint16_t code;
    uint8_t if_true;
    uint8_t if_false;
    uint32_t operand;
};

struct sock_fprog {
    unsigned short length;
    struct sock_filter *rules;
};

enum {
    BPF_LD = 0,
    BPF_W = 0,
    BPF_K = 0,
    BPF_JMP = 5,
    BPF_RET = 6,
    BPF_JEQ = 0x10,
    BPF_ABS = 0x20
};

#define BPF_JUMP(code, operand, if_true, if_false)                                                 \
    { code, if_true, if_false, operand }
#define BPF_STMT(code, operand) BPF_JUMP(code, operand, 0, 0)

#endif

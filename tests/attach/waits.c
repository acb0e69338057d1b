/* The ways in which the subject's threads pass their time. */
#include "subject.h"

#include <linux/futex.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    HOUR = 3600
};

static const struct timespec an_hour = {.tv_sec = HOUR};

static sigset_t only(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static int with_timeout(int socket, int option) {
    setsockopt(socket, SOL_SOCKET, option, &(struct timeval){.tv_sec = HOUR},
               sizeof(struct timeval));
    return socket;
}

static int one_of_a_pair(void) {
    int ends[2] = {0};
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    return ends[0];
}

/* With a timeout it returns early: see poll_for_timers. */
static void in_epoll_wait(void) {
    epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    noticed("epoll_wait returned");
}

static void in_epoll_pwait(void) {
    sigset_t mask = only(SIGUSR2);
    epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, &mask);
    noticed("epoll_pwait returned");
}

static void in_sigtimedwait(void) {
    sigset_t wanted = only(SIGUSR2);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    sigtimedwait(&wanted, NULL, &an_hour);
    noticed("sigtimedwait returned");
}

static void in_sigsuspend(void) {
    sigset_t mask = only(SIGUSR2);
    sigsuspend(&mask);
    noticed("sigsuspend returned");
}

static void in_recv(void) {
    recv(with_timeout(one_of_a_pair(), SO_RCVTIMEO), &(char){0}, 1, 0);
    noticed("recv returned");
}

static void in_send(void) {
    int socket = with_timeout(one_of_a_pair(), SO_SNDTIMEO);
    while (send(socket, "", 1, 0) == 1)
        continue;
    noticed("send failed");
}

static void in_accept(void) {
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    sa_family_t any_name = AF_UNIX;
    if (bind(listener, (void *)&any_name, sizeof any_name) == 0 && listen(listener, 1) == 0)
        accept(with_timeout(listener, SO_RCVTIMEO), NULL, NULL);
    noticed("accept returned");
}

static void in_read(void) {
    (void)!read(one_of_a_pair(), &(char){0}, 1);
    noticed("read returned");
}

/* The raw call, since 32-bit glibc has the kernel write the time left to the stack, unasked. */
static void in_nanosleep(void) {
    syscall(SYS_nanosleep, (const long[]){HOUR, 0}, NULL);
    noticed("nanosleep returned");
}

static void in_futex(void) {
    syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &an_hour);
    noticed("futex returned");
}

static void in_poll(void) {
    poll(NULL, 0, HOUR * 1000);
    noticed("poll returned");
}

static void in_select(void) {
    select(0, NULL, NULL, NULL, NULL);
    noticed("select returned");
}

const waiting waitings[] = {{"epoll_wait", in_epoll_wait},
                            {"epoll_pwait", in_epoll_pwait},
                            {"sigtimedwait", in_sigtimedwait},
                            {"sigsuspend", in_sigsuspend},
                            {"recv", in_recv},
                            {"send", in_send},
                            {"accept", in_accept},
                            {"read", in_read},
                            {"nanosleep", in_nanosleep},
                            {"futex", in_futex},
                            {"poll", in_poll},
                            {"select", in_select},
                            {NULL, NULL}};

void poll_for_timers(void) {
    int poller = epoll_create1(0);
    struct epoll_event event;
    sigset_t mask = only(SIGUSR2);
    dprintf(STDOUT_FILENO, "%d\n", epoll_wait(poller, &event, 1, HOUR * 1000));
    dprintf(STDOUT_FILENO, "%d\n", epoll_pwait(poller, &event, 1, HOUR * 1000, &mask));
    dprintf(STDOUT_FILENO, "%d\n", epoll_pwait2(poller, &event, 1, &an_hour, &mask));
    epoll_wait(poller, &event, 1, -1);
    noticed("a wait with no timeout returned");
}

/* The request is to move a byte from a pipe that stays empty. */
void use_io_uring(void) {
    struct io_uring_params shape = {0};
    int from[2];
    int to[2];
    int ring = (int)syscall(SYS_io_uring_setup, 1, &shape);
    if (ring < 0 || pipe(from) != 0 || pipe(to) != 0)
        noticed("no io_uring");
    char *queue = mmap(NULL, shape.sq_off.array + sizeof(unsigned), PROT_READ | PROT_WRITE,
                       MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *request =
        mmap(NULL, sizeof *request, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    *request = (struct io_uring_sqe){
        .opcode = IORING_OP_TEE, .fd = to[1], .splice_fd_in = from[0], .len = 1};
    __atomic_store_n((unsigned *)(queue + shape.sq_off.tail), 1, __ATOMIC_RELEASE);
    if (syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0) != 1)
        noticed("no request");
    dprintf(STDOUT_FILENO, "ready\n");
    syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0);
    noticed("the request ended");
}

void nap(void) {
    if (nanosleep(&(struct timespec){.tv_sec = 1}, NULL) != 0)
        noticed("nanosleep failed");
}

#if defined(__x86_64__)

/* It wipes the stack below itself, where the allocation has left the pointer too. */
void wait_with_register(void *pointer) {
    __asm__ volatile("mov %%rdi, %%r12\n"
                     "lea -16384(%%rsp), %%rdi\n"
                     "mov $2032, %%ecx\n"
                     "xor %%eax, %%eax\n"
                     "rep stosq\n"
                     "1: mov %1, %%eax\n"
                     "syscall\n"
                     "jmp 1b"
                     : "+D"(pointer)
                     : "i"(SYS_pause)
                     : "rax", "rcx", "r11", "r12", "memory");
}

/* These are the registers that a system call takes or clobbers. */
#define EACH(action)                                                                               \
    action(rax, 1) action(rcx, 2) action(rdx, 3) action(rsi, 4) action(rdi, 5) action(r8, 6)       \
        action(r9, 7) action(r10, 8) action(r11, 9)
#define SET(name, value) "mov $" #value ", %%" #name "\n"
#define CHECK(name, value) "cmp $" #value ", %%" #name "\npause\njne 2f\n"

void spin(void) {
    __asm__ volatile(EACH(SET) "1:\n" EACH(CHECK) "jmp 1b\n2:" ::
                         : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
    noticed("a register changed");
}

#elif defined(__i386__)

/* The wipe goes on over the argument, and the function never returns. */
void wait_with_register(void *pointer) {
    __asm__ volatile("lea -16384(%%esp), %%edi\n"
                     "mov $4160, %%ecx\n"
                     "xor %%eax, %%eax\n"
                     "rep stosl\n"
                     "1: mov %1, %%eax\n"
                     "int $0x80\n"
                     "jmp 1b"
                     : "+S"(pointer)
                     : "i"(SYS_pause)
                     : "eax", "ecx", "edi", "memory");
}

#define EACH(action)                                                                               \
    action(eax, 1) action(ebx, 2) action(ecx, 3) action(edx, 4) action(esi, 5) action(edi, 6)
#define SET(name, value) "mov $" #value ", %%" #name "\n"
#define CHECK(name, value) "cmp $" #value ", %%" #name "\npause\njne 2f\n"

void spin(void) {
    __asm__ volatile(EACH(SET) "1:\n" EACH(CHECK) "jmp 1b\n2:" ::
                         : "eax", "ebx", "ecx", "edx", "esi", "edi");
    noticed("a register changed");
}

#else

void wait_with_register(void *pointer) {
    for (;;) {
        pause();
        __asm__ volatile("" : "+r"(pointer));
    }
}

void spin(void) {
    for (uint64_t count = 0, triple = 0; triple == 3 * count; count++, triple += 3)
        __asm__ volatile("" : "+r"(count), "+r"(triple));
    noticed("a register changed");
}

#endif

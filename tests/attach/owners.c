/* Objects whose holders no table describes. Each argument is a step. The program then saves a
 * snapshot, prints its id, and ends when its input does. */
#include <arcrt.h>

#include <linux/io_uring.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef USES_EPOLL
#include <sys/epoll.h>
#include <sys/eventfd.h>
#endif

#define STEP static __attribute__((noinline)) void

enum {
    MANY = 10,
    CHAIN = 1000,
    SHARED_SIZE = 64 << 20
};

enum {
    BLOCK_LENGTH = 150 /* not small, since the loader keeps stale pointers to small blocks */
};

/* Its finalizer releases `owned` and what `block` has. */
typedef struct Owner {
    arc_header arc;
    struct Owner *peer;
    struct Owner *owned;
    struct Owner **block;
    const void *borrowed;
} Owner;

static void finalize_owner(void *object) {
    Owner *self = object;
    arc_release(self->owned);
    if (self->block)
        arc_release(self->block[3]);
    free(self->block);
}

static ARC_TYPE(Owner, ARC_FIELDS(ARC_STRONG(Owner, peer)), .finalize = finalize_owner);

/* Nothing releases `unlisted`. */
typedef struct Plain {
    arc_header arc;
    struct Plain *peer;
    void *unlisted;
} Plain;

static ARC_TYPE(Plain, ARC_FIELDS(ARC_STRONG(Plain, peer)));

static arc_collector *collector;
static Owner *volatile kept;
static Owner *volatile *volatile shared;

static void require(bool condition) {
    if (!condition)
        abort();
}

/* Returns a candidate that holds itself, with a reference for the caller. */
static Owner *new_ring(void) {
    Owner *ring = arc_new(Owner);
    arc_store(ring, peer, ring);
    arc_collector_add(collector, ring);
    return ring;
}

STEP own_by_member(void) {
    ARC_AUTO Owner *garbage = new_ring();
    garbage->owned = arc_new(Owner);
    garbage->owned->borrowed = garbage;
}

STEP own_by_block(void) {
    ARC_AUTO Owner *garbage = new_ring();
    require((garbage->block = calloc(BLOCK_LENGTH, sizeof(Owner *))));
    garbage->block[2] = garbage->block[3] = arc_new(Owner);
}

STEP own_chain(void) {
    ARC_AUTO Owner *garbage = new_ring();
    Owner *last = garbage;
    for (int i = 1; i < CHAIN; i++) {
        last->owned = arc_new(Owner);
        last->owned->borrowed = last;
        last = last->owned;
        arc_collector_add(collector, last);
    }
}

/* It takes a collection for each. */
STEP own_rings(void) {
    ARC_AUTO Owner *garbage = new_ring();
    Owner *last = garbage;
    for (int i = 1; i < MANY; i++)
        last = last->owned = new_ring();
}

STEP own_with_a_global(void) {
    ARC_AUTO Owner *garbage = new_ring();
    kept = arc_retain(garbage->owned = arc_new(Owner));
}

/* The second reference is lost. The pointer back does not explain it. */
STEP own_and_lose(void) {
    ARC_AUTO Owner *garbage = new_ring();
    Owner *lost = arc_retain(garbage->owned = arc_new(Owner));
    lost->peer = arc_new(Owner);
    lost->peer->borrowed = lost;
}

STEP own_with_no_hook(void) {
    ARC_AUTO Plain *garbage = arc_new(Plain);
    arc_store(garbage, peer, garbage);
    arc_collector_add(collector, garbage);
    garbage->unlisted = arc_new(Owner);
}

STEP make_hidden_cycle(void) {
    ARC_AUTO Owner *owner = arc_new(Owner);
    require((owner->block = calloc(BLOCK_LENGTH, sizeof(Owner *))));
    arc_store_at(owner, &owner->block[3], owner);
}

STEP lose(void) {
    for (int i = 0; i < MANY; i++)
        (void)!arc_new(Owner);
}

STEP hold_in_shared_memory(void) {
    shared = mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(shared != MAP_FAILED);
    shared[SHARED_SIZE / sizeof(Owner *) / 2] = arc_new(Owner);
}

STEP give_up_root(void) {
    require(getuid() != 0 || (chmod(".", 0777) == 0 && setuid(65534) == 0));
    require(prctl(PR_SET_DUMPABLE, 1) == 0);
}

#ifdef USES_EPOLL
STEP register_with_epoll(void) {
    struct epoll_event event = {EPOLLIN, {.ptr = arc_new(Owner)}};
    require(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, eventfd(0, 0), &event) == 0);
}
#endif

/* Only the kernel is left with the pointer, as it is once the request's entry has been used again.
 */
STEP wait_in_io_uring(void) {
    struct io_uring_params about = {0};
    int ends[2];
    int ring = (int)syscall(SYS_io_uring_setup, 1, &about);
    require(ring >= 0 && pipe(ends) == 0);
    const int access = PROT_READ | PROT_WRITE;
    char *queue =
        mmap(NULL, about.sq_off.array + sizeof(int), access, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry =
        mmap(NULL, sizeof *entry, access, MAP_SHARED, ring, IORING_OFF_SQES);
    require(queue != MAP_FAILED && entry != MAP_FAILED);
    *entry = (struct io_uring_sqe){.opcode = IORING_OP_POLL_ADD,
                                   .fd = ends[0],
                                   .poll_events = POLLIN,
                                   .user_data = (uintptr_t)arc_new(Owner)};
    __atomic_store_n((unsigned *)(void *)(queue + about.sq_off.tail), 1, __ATOMIC_RELEASE);
    require(syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0) == 1);
    entry->user_data = 0;
}

STEP collect(void) {
    for (int i = 0; i < MANY; i++)
        arc_collect(collector);
}

/* No stale pointer is to hold an object. */
STEP wipe_stack(void) {
    volatile char room[32 << 10];
    for (size_t i = 0; i < sizeof room; i++)
        room[i] = 0;
}

/* Nearly all of the shared memory was never touched. */
static void require_sparse_memory(void) {
    static unsigned char pages[SHARED_SIZE / 4096];
    size_t resident = 0;
    require(mincore((void *)shared, SHARED_SIZE, pages) == 0);
    for (size_t i = 0; i < sizeof pages; i++)
        resident += pages[i] & 1;
    require(resident < sizeof pages / 8);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {{"member", own_by_member},
                 {"block", own_by_block},
                 {"chain", own_chain},
                 {"rings", own_rings},
                 {"global", own_with_a_global},
                 {"retained", own_and_lose},
                 {"no-hook", own_with_no_hook},
                 {"hidden-cycle", make_hidden_cycle},
                 {"lose", lose},
                 {"ring", wait_in_io_uring},
                 {"shared", hold_in_shared_memory},
                 {"unprivileged", give_up_root},
#ifdef USES_EPOLL
                 {"epoll", register_with_epoll},
#endif
                 {"collect", collect}};
    collector = arc_collector_new(0);
    arc_diag_root(&collector);
    for (int i = 1; i < count; i++) {
        size_t k = 0;
        while (strcmp(arguments[i], steps[k].name) != 0)
            require(++k < sizeof steps / sizeof *steps);
        steps[k].run();
        wipe_stack();
    }
    require(arc_diag_snapshot("inside.arcsnap"));
    if (shared)
        require_sparse_memory();
    char line[32];
    int length = snprintf(line, sizeof line, "%d\n", getpid());
    require(write(STDOUT_FILENO, line, (size_t)length) == length);
    wipe_stack();
    return (int)read(STDIN_FILENO, line, 1);
}

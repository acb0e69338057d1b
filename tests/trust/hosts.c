/* Release asks no more of a system than malloc does. */
#include "support/support.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef struct Text {
    arc_header arc;
    struct Text *next;
    char bytes[];
} Text;

static void finalize_text(void *self) {
    (void)self;
}

static ARC_TYPE(Text, ARC_FIELDS(ARC_STRONG(Text, next)), .finalize = finalize_text);

static size_t status_says(const char *key) {
    char line[256];
    size_t kib = 0;
    FILE *file = fopen("/proc/self/status", "r");
    ck_assert_ptr_nonnull(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtoul(line + strlen(key), NULL, 10);
    (void)fclose(file);
    ck_assert_uint_gt(kib, 0);
    return kib * KIB;
}

/* Each kind of memory that the runtime maps, with objects of up to `largest` bytes. */
static void use_every_part(size_t largest) {
    ARC_AUTO arc_collector *collector = arc_collector_new(0);
    ARC_AUTO arc_weak_map *map = arc_weak_map_new();
    for (size_t size = largest; size > 0; size /= 8) {
        Text *text = arc_new_flex(Text, bytes, size);
        memset(text->bytes, 'x', size);
        arc_weak observer = arc_weak_make(text);
        arc_on_death(text, finalize_text, NULL);
        arc_weak_map_set(map, text, (void *)1);
        text->next = text;
        arc_collector_add(collector, text);
        if (arc_collect(collector) != 1 || !arc_weak_expired(&observer))
            abort();
    }
}

/* The list of docs/install.md, with those of the C library's malloc and of the way out. */
static void allow_only_the_documented_calls(void) {
    const int calls[] = {
        SYS_munmap,          SYS_madvise,           SYS_clock_gettime, SYS_getpid,
        SYS_gettid,          SYS_sched_yield,       SYS_nanosleep,     SYS_prlimit64,
        SYS_futex,           SYS_sched_getaffinity, SYS_brk,           SYS_mprotect,
        SYS_getrandom,       SYS_exit_group,
#ifdef SYS_mmap2
        SYS_mmap2,           SYS_ugetrlimit,
#else
        SYS_mmap,
#endif
#ifdef SYS_clock_gettime64
        SYS_clock_gettime64,
#endif
#ifdef SYS_membarrier
        SYS_membarrier,
#endif
    };
    enum {
        CALLS = sizeof calls / sizeof *calls
    };
    struct sock_filter rules[CALLS + 3] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    for (unsigned i = 0; i < CALLS; i++)
        rules[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)calls[i],
                                                    (unsigned char)(CALLS - i), 0);
    rules[CALLS + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP);
    rules[CALLS + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){CALLS + 3, rules}) != 0)
        ck_abort_msg("no filter");
}

static void *work_under_the_filter(void *unused) {
    (void)unused;
    allow_only_the_documented_calls();
    for (int round = 0; round < 3; round++) {
        use_every_part(16 * MIB);
        arc_release(arc_resize_move(arc_new_flex(Text, bytes, 5 * MIB), bytes, 50 * MIB));
    }
    arc_heap_trim();
    _exit(0);
}

START_TEST(the_runtime_makes_only_the_system_calls_that_the_manual_names)
{
    for (int on_a_thread = 0; on_a_thread < 2; on_a_thread++) {
        pid_t child = fork();
        if (!child && on_a_thread)
            join_thread(start_thread(work_under_the_filter, NULL));
        else if (!child)
            work_under_the_filter(NULL);
        int status = -1;
        ck_assert_int_eq(waitpid(child, &status, 0), child);
        ck_assert_int_eq(status, 0);
    }
}
END_TEST

START_TEST(a_small_program_reserves_few_addresses)
{
    size_t room = status_says("VmSize:") + 4 * MIB;
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){room, room}), 0);
    use_every_part(MIB + 64 * KIB);
}
END_TEST

/* Whether the mapping at this address is marked as one for no huge pages. */
static bool refuses_huge_pages(uintptr_t address) {
    char line[512];
    bool inside = false;
    bool refuses = false;
    FILE *file = fopen("/proc/self/smaps", "r");
    ck_assert_ptr_nonnull(file);
    while (fgets(line, sizeof line, file)) {
        char *rest = NULL;
        uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            inside = start <= address && address < strtoul(rest + 1, NULL, 16);
        else if (inside && strncmp(line, "VmFlags:", 8) == 0)
            refuses = strstr(line, " nh") != NULL;
    }
    (void)fclose(file);
    return refuses;
}

START_TEST(the_kernel_is_told_not_to_refill_an_area_that_gave_pages_back)
{
    bool kernel_has_them = access("/sys/kernel/mm/transparent_hugepage", F_OK) == 0;
    ARC_AUTO Text *survivor = arc_new(Text);
    for (int i = 0; i < 100000; i++) {
        Text *text = arc_new_flex(Text, bytes, 100);
        text->next = survivor->next;
        survivor->next = text;
    }
    ck_assert(!refuses_huge_pages((uintptr_t)survivor->next));
    arc_release(arc_take(&survivor->next));
    arc_heap_trim();
    ck_assert_int_eq(refuses_huge_pages((uintptr_t)survivor), kernel_has_them);
}
END_TEST

static void grow_a_text(bool doubling) {
    const size_t piece = 64 * KIB;
    const size_t whole = 66 * MIB;
    size_t before = status_says("VmHWM:");
    size_t room = piece;
    ARC_AUTO Text *text = arc_new_flex(Text, bytes, room);
    for (size_t length = 0; length < whole; length += piece) {
        if (length == room) {
            room += doubling ? room : piece;
            text = arc_resize_move(text, bytes, room);
        }
        if (text->bytes[length] || text->bytes[length + piece - 1])
            ck_abort_msg("the new bytes at %zu are not zero", length);
        memset(text->bytes + length, (int)(length / piece % 100 + 1), piece);
    }
    ck_assert_uint_lt(status_says("VmHWM:") - before, whole + whole / 4);
    for (size_t at = 0; at < whole; at += 1021)
        if (text->bytes[at] != (char)(at / piece % 100 + 1))
            ck_abort_msg("the byte at %zu was lost", at);
}

START_TEST(a_huge_object_that_grows_by_steps_is_never_there_twice)
{ grow_a_text(false); }
END_TEST

START_TEST(a_huge_object_that_doubles_takes_only_what_it_uses)
{ grow_a_text(true); }
END_TEST

SUITE("hosts", the_runtime_makes_only_the_system_calls_that_the_manual_names,
      a_small_program_reserves_few_addresses,
      the_kernel_is_told_not_to_refill_an_area_that_gave_pages_back,
      a_huge_object_that_grows_by_steps_is_never_there_twice,
      a_huge_object_that_doubles_takes_only_what_it_uses)

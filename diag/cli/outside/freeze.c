/* Copying a running process into an image.
 *
 * Most of a first copy's time goes on making the image's pages. So the memory is copied once while
 * the process runs, and then again, over those pages, while its threads are stopped. The second
 * copy takes only the pages that the process has in use, and the contents of shared memory. */
#include "diag/cli/outside/target.h"
#include "diag/os/linux/procfs.h"
#include "diag/os/linux/tracer.h"
#include "diag/support/map.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <time.h>

enum {
    /* The image is written through windows of this size, each mapped when it is first needed. */
    WINDOW_SIZE = sizeof(void *) == 8 ? 64 << 20 : 1 << 20,
    LARGEST_PIECE = 128 << 10,
    PIECES_AT_ONCE = 16,
    MOST_COPIERS = 8,

    /* Hooks may read mapped files that hold no pointer. This much of them is copied. */
    DATA_FILES_SIZE = 256 << 20,
    MOST_MODULE_PARTS = 8,

    /* A thread that waits for a disk or in vfork cannot stop. The others wait this long for it. */
    STOP_PATIENCE_NANOSECONDS = 100000000,
    STOP_TRIES = 5,
    SEIZE_SECONDS = 10
};

typedef struct piece {
    uintptr_t start;
    size_t size;
    char *copy;
    bool copy_on_write; /* another process may share its pages */
} piece;

typedef struct copier {
    target *target;
    int image;
    int page_map;
    int thread; /* through which the memory is read */
    size_t page_size;
    arc_dbg_map windows; /* by number */
    ARC_DBG_VECTOR(piece) pieces;
    size_t next_piece; /* atomic */
    size_t written;    /* the bytes that add_written has been given */
    bool paused;       /* this is the second copy */
    bool failed;       /* for want of memory */
} copier;

static void erase(const copier *self, uint64_t start, uint64_t end) {
    if (start < end)
        fallocate(self->image, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                  (off_t)(end - start));
}

/* ---- Mapped files ---- */

static int open_file_of(const copier *self, const arc_os_mapping *area) {
    char process[32];
    (void)snprintf(process, sizeof process, "/proc/%d", self->thread);
    return arc_os_open_file_of(process, area);
}

/* Copies a mapping from the address `at` on, out of its file. That gives the same bytes whatever
 * the process has there just then, and adds no page to the process. Returns the address at which
 * the mapping or the file ends, or 0 on failure. */
static uintptr_t copy_file(const copier *self, const arc_os_mapping *area, uintptr_t at) {
    int file = open_file_of(self, area);
    if (file < 0)
        return 0;
    off_t from = (off_t)(area->offset + (at - area->start));
    ssize_t sent = lseek(self->image, (off_t)at, SEEK_SET) < 0 ? -1 : 1;
    while (sent > 0 && at < area->end)
        if ((sent = sendfile(self->image, file, &from, area->end - at)) > 0)
            at += (size_t)sent;
    close(file);
    erase(self, at, area->end);
    return sent < 0 ? 0 : (at + self->page_size - 1) / self->page_size * self->page_size;
}

/* ---- Choosing what to copy ---- */

static char *window_at(copier *self, uintptr_t address) {
    uintptr_t number = address / WINDOW_SIZE;
    char *window = arc_dbg_map_get(&self->windows, number);
    if (!window) {
        window = mmap(NULL, WINDOW_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, self->image,
                      (off_t)number * WINDOW_SIZE);
        self->failed |= window == MAP_FAILED ||
                        !arc_dbg_map_put(&self->target->arena, &self->windows, number, window);
    }
    return self->failed ? NULL : window + address % WINDOW_SIZE;
}

static void add_pieces(arc_os_bounds range, bool copy_on_write, void *context) {
    copier *self = context;
    for (uintptr_t at = range.low; at < range.high && !self->failed;) {
        piece next = {at, arc_min(range.high - at, LARGEST_PIECE - at % LARGEST_PIECE),
                      window_at(self, at), copy_on_write};
        piece *added = ARC_DBG_APPEND(&self->target->arena, self->pieces);
        self->failed |= !added;
        if (added)
            *added = next;
        at += next.size;
    }
}

static void add_written(arc_os_bounds range, bool copy_on_write, void *context) {
    copier *self = context;
    add_pieces(range, copy_on_write, self);
    self->written += range.high - range.low;
    self->failed |= !add_used(self->target, range.low, range.high);
}

/* Reading a page of shared memory that was never touched allocates it. But one that the process's
 * page table lacks may have data, and only the file can tell. Returns whether all is added. */
static bool add_shared(copier *self, const arc_os_mapping *area) {
    arc_os_bounds rest = {area->start, area->end};
    int file = open_file_of(self, area);
    if (file >= 0) {
        rest.low = arc_os_each_data_range(file, area, add_written, self);
        close(file);
    }
    self->written = 0;
    arc_os_each_used_range(self->page_map, rest, add_written, self);
    return self->written == rest.high - rest.low;
}

/* Such as the vDSO, or the rings of io_uring, AIO or a socket. All of their pages exist. */
static bool is_kernels(const arc_os_mapping *area) {
    return area->name[0] == '/' ? strncmp(area->name, "/[aio]", strlen("/[aio]")) == 0
                                : strncmp(area->name, "[anon_shmem:", strlen("[anon_shmem:")) != 0;
}

static bool is_module(const arc_os_mappings *list, size_t index) {
    for (size_t i = index - arc_min(index, MOST_MODULE_PARTS);
         i < list->count && i <= index + MOST_MODULE_PARTS; i++)
        if (list->items[i].executable && strcmp(list->items[i].name, list->items[index].name) == 0)
            return true;
    return false;
}

/* Whether a mapping has contents besides the pages that the process has written, and they are
 * wanted. `room` is what is left of DATA_FILES_SIZE. */
static bool is_copied_whole(const arc_os_mappings *list, size_t index, size_t *room) {
    const arc_os_mapping *area = &list->items[index];
    arc_os_mapping as_if_written = *area;
    as_if_written.writable = true;
    if (strcmp(area->name, "[vdso]") == 0 || (area->shared && arc_os_may_hold_pointers(area)))
        return area->readable;
    if (strcmp(area->name, "/dev/zero") == 0 && area->writable)
        return false;
    if (area->name[0] != '/' || !arc_os_may_hold_pointers(&as_if_written))
        return false;
    if (is_module(list, index))
        return true;
    bool fits = area->end - area->start <= *room;
    *room -= fits ? area->end - area->start : 0;
    return fits;
}

/* The address up to which the early copy has this mapping's file. */
static uintptr_t end_of_early_copy(const arc_os_mappings *earlier, const arc_os_mapping *area) {
    const arc_os_mapping *was = arc_os_mapping_at(earlier, area->start);
    bool same = was && was->start == area->start && was->offset == area->offset && was->readable &&
                was->inode == area->inode && strcmp(was->name, area->name) == 0;
    return same ? arc_min(was->end, area->end) : area->start;
}

/* The process's own pages go over the file's in the pause. Even a read-only one may have been
 * written, as by the loader. Returns the address up to which the file is copied, or 0. */
static uintptr_t choose_whole(copier *self, const arc_os_mappings *earlier, arc_os_mapping *area) {
    arc_os_bounds all = {area->start, area->end};
    bool has_pointers = arc_os_may_hold_pointers(area);
    uintptr_t copied = 0;
    if (!is_kernels(area) && !(area->shared && has_pointers)) {
        copied = end_of_early_copy(earlier, area);
        copied = copied < area->end ? copy_file(self, area, copied) : copied;
    }
    if (copied) {
        self->failed |= !add_used(self->target, all.low, all.high);
        if (self->paused)
            arc_os_each_used_range(self->page_map, all, add_pieces, self);
    } else if (!area->shared || is_kernels(area)) {
        add_written(all, true, self);
    } else if (!add_shared(self, area)) {
        area->readable = area->missing = has_pointers;
    }
    return copied;
}

/* What is not copied becomes unreadable, so that a hook fails there and does not read zeros. The
 * exception is the kernel's clock data, where zeros make the C library use a system call. */
static void choose_pieces(copier *self, const arc_os_mappings *earlier) {
    arc_os_mappings *list = &self->target->frozen.mappings;
    size_t room = DATA_FILES_SIZE;
    self->pieces.count = self->next_piece = self->target->frozen.used.count = 0;
    for (size_t i = 0; i < list->count; i++) {
        arc_os_mapping *area = &list->items[i];
        arc_os_bounds all = {area->start, area->end};
        uintptr_t copied = 0;
        if (is_copied_whole(list, i, &room)) {
            copied = choose_whole(self, earlier, area);
        } else if (arc_os_may_hold_pointers(area)) {
            arc_os_each_used_range(self->page_map, all, add_written, self);
        } else {
            area->readable &= strncmp(area->name, "[vvar", strlen("[vvar")) == 0;
        }
        /* The early list keeps only what came from a file, since all else is read again. */
        if (!self->paused && area->name[0] == '/')
            area->end = arc_max(area->start, copied);
    }
}

/* ---- Copying ---- */

/* A page that cannot be read, such as a guard or one past the end of its file, is left as zeros. */
static void read_slowly(const copier *self, const piece *part) {
    for (size_t done = 0; done < part->size;) {
        uint64_t at = (uint64_t)part->start + done;
        ssize_t got = pread(self->target->memory, part->copy + done, part->size - done, (off_t)at);
        if (got <= 0)
            erase(self, at, at + self->page_size);
        done += got > 0 ? (size_t)got : self->page_size;
    }
}

/* process_vm_readv copies once where /proc/PID/mem copies twice. But it pins the pages, and the
 * kernel first gives the target its own copy of each that it still shares since a fork. */
static void read_pieces(const copier *self, const piece *parts, size_t count) {
    struct iovec to[PIECES_AT_ONCE];
    struct iovec from[PIECES_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        to[i] = (struct iovec){parts[i].copy, parts[i].copy_on_write ? 0 : parts[i].size};
        from[i] = (struct iovec){(void *)parts[i].start, to[i].iov_len};
    }
    ssize_t copied = process_vm_readv(self->thread, to, count, from, count, 0);
    for (size_t i = 0; i < count; i++) {
        copied -= (ssize_t)to[i].iov_len;
        if (parts[i].copy_on_write || copied < 0)
            read_slowly(self, &parts[i]);
    }
}

static void *copy_share(void *context) {
    copier *self = context;
    for (;;) {
        size_t first = __atomic_fetch_add(&self->next_piece, PIECES_AT_ONCE, __ATOMIC_RELAXED);
        if (first >= self->pieces.count)
            return NULL;
        read_pieces(self, &self->pieces.items[first],
                    arc_min(self->pieces.count - first, PIECES_AT_ONCE));
    }
}

static void copy_pieces(copier *self) {
    cpu_set_t usable;
    size_t wanted = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    wanted = arc_min(arc_min(wanted, MOST_COPIERS), self->pieces.count / PIECES_AT_ONCE / 4);
    pthread_t threads[MOST_COPIERS];
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, copy_share, self) == 0)
        started++;
    copy_share(self);
    while (started)
        pthread_join(threads[--started], NULL);
}

static const char *copy_memory(copier *self, const arc_os_mappings *earlier) {
    choose_pieces(self, earlier);
    const char *problem = size_image(self->target, self->image);
    if (problem || self->failed)
        return problem ? problem
                       : text_of("there is no memory for a copy of %s", self->target->name);
    copy_pieces(self);
    return NULL;
}

/* The process may have given pages back between the two copies. */
static void erase_unused(const copier *self) {
    const arc_os_extents *used = &self->target->frozen.used;
    uint64_t start = 0;
    for (size_t i = 0; i < used->count; start = used->items[i++].end)
        erase(self, start, used->items[i].start);
    erase(self, start, (uint64_t)lseek(self->image, 0, SEEK_END));
}

/* ---- The pause ---- */

static void stop_threads(const target *self, arc_tracer *tracer) {
    for (int tries = 1;; tries++) {
        /* A thread in exec waits for the tracer to reap the others, while PTRACE_SEIZE waits for
         * it. */
        alarm(SEIZE_SECONDS);
        int error = arc_tracer_stop(tracer, STOP_PATIENCE_NANOSECONDS);
        alarm(0);
        if (!error && tracer->count)
            return;
        arc_tracer_release(tracer);
        if (!error || error == ESRCH)
            refuse("%s ended meanwhile", self->name);
        if (error == EAGAIN)
            refuse("%s starts threads faster than they can be stopped", self->name);
        if (error != ETIMEDOUT)
            refuse_access(self, tracer->failed, error);
        if (tries == STOP_TRIES)
            refuse("thread %d of %s cannot be stopped: it waits in the kernel, as for a disk or a "
                   "child of vfork",
                   tracer->failed, self->name);
        nanosleep(&(struct timespec){.tv_nsec = STOP_PATIENCE_NANOSECONDS / 10}, NULL);
    }
}

/* The id that a thread has in its own pid namespace. */
static int inner_id(int id) {
    int inner = (int)arc_read_status(text_of("/proc/%d/status", id), "NSpid:");
    return inner ? inner : id;
}

static const char *copy_stopped(copier *self, const arc_tracer *tracer, int *inner_ids) {
    target *process = self->target;
    arc_os_mappings earlier = process->frozen.mappings;
    char byte = 0;
    self->thread = tracer->threads[0].id;
    self->paused = true;
    if (!arc_os_read_mappings(text_of("/proc/%d/maps", self->thread), &process->frozen.mappings))
        return text_of("cannot list the memory of %s: %s", process->name, strerror(errno));
    for (size_t i = 0; inner_ids && i < tracer->count; i++)
        inner_ids[i] = inner_id(tracer->threads[i].id);
    process->frozen.epoll = arc_os_read_epoll_data(text_of("/proc/%d", self->thread));
    const char *problem = copy_memory(self, &earlier);
    return problem || process->read(process, process->runtime, &byte, sizeof byte)
               ? problem
               : text_of("%s ended or ran another program meanwhile", process->name);
}

void freeze_process(target *self, int image, int plan) {
    copier copy = {.target = self,
                   .image = image,
                   .page_map =
                       open(text_of("/proc/%d/pagemap", self->thread), O_RDONLY | O_CLOEXEC),
                   .thread = self->thread,
                   .page_size = (size_t)sysconf(_SC_PAGESIZE)};
    const char *problem = copy_memory(&copy, &(arc_os_mappings){0});
    arc_tracer *tracer = arc_tracer_new(self->tasks, self->pid, 0);
    int inner_pid = inner_id(self->pid);
    int *inner_ids = tracer ? arc_dbg_arena_new(&self->arena, tracer->capacity, sizeof(int)) : NULL;
    if (problem || !inner_ids)
        refuse("%s", problem ? problem : "out of memory");

    /* The end of arc-leaks must not end this process while a call of the target's is interrupted.
     */
    prctl(PR_SET_PDEATHSIG, 0);
    stop_threads(self, tracer);
    problem = copy_stopped(&copy, tracer, inner_pid == self->pid ? NULL : inner_ids);
    arc_tracer_release(tracer);

    for (size_t i = 0; inner_pid != self->pid && i < tracer->count; i++)
        tracer->threads[i].id = inner_ids[i];
    self->frozen.threads =
        (arc_os_threads){tracer->threads, tracer->threads + 1, tracer->count - 1, true, inner_pid};
    erase_unused(&copy);
    if (problem || (problem = write_plan(self, plan)))
        refuse("%s", problem);
}

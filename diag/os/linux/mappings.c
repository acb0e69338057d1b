#include "diag/os/mappings.h"

#include "arc/base/core.h"
#include "diag/os/linux/procfs.h"
#include "diag/os/search.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>

enum {
    FIRST_LIST_SIZE = 64 << 10,
    SHORTEST_LINE = sizeof "00000000-00000000 r--p 00000000 00:00 0",
    LARGEST_SHARED_MAPPING = 1 << 30,
    PAGES_AT_ONCE = 512,
    LONG_RANGE = 1 << 30
};

/* "start-end rwxp offset device inode name" */
static arc_os_mapping parse_mapping(const char *at) {
    arc_os_mapping area = {0};
    area.start = (uintptr_t)arc_read_number(&at, 16);
    area.end = (uintptr_t)arc_read_number(&at, 16);
    area.readable = at[0] == 'r';
    area.writable = at[1] == 'w';
    area.executable = at[2] == 'x';
    area.shared = at[3] == 's';
    at += sizeof "rwxp";
    area.offset = arc_read_number(&at, 16);
    for (int field = 0; field < 2; field++)
        arc_read_number(&at, 16);
    area.inode = arc_read_number(&at, 10);
    area.name = at + strspn(at, " ");
    return area;
}

/* The list's memory is shared, so that the kernel does not join it to a mapping of the program's.
 * It has the items, and then the text. */
bool arc_os_read_mappings(const char *path, arc_os_mappings *list) {
    for (size_t room = FIRST_LIST_SIZE;; room *= 2) {
        size_t items_size = (room / SHORTEST_LINE + 1) * sizeof *list->items;
        void *memory = mmap(NULL, items_size + room, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return false;
        *list = (arc_os_mappings){memory, 0, items_size + room};
        char *line = (char *)memory + items_size;
        long length = arc_read_text(AT_FDCWD, path, line, room);
        if (length >= 0 && (size_t)length < room - 1) {
            for (char *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
                *end = '\0';
                list->items[list->count++] = parse_mapping(line);
            }
            return true;
        }
        arc_os_free_mappings(list);
        if (length < 0) {
            errno = (int)-length;
            return false;
        }
    }
}

void arc_os_free_mappings(arc_os_mappings *list) {
    if (list->size)
        munmap(list->items, list->size);
    *list = (arc_os_mappings){0};
}

const arc_os_mapping *arc_os_mapping_at(const arc_os_mappings *list, uintptr_t address) {
    size_t after = ARC_FIRST_ABOVE(list, start, address);
    return after && address < list->items[after - 1].end ? &list->items[after - 1] : NULL;
}

static bool is_named(const arc_os_mapping *area, const char *start) {
    return strncmp(area->name, start, strlen(start)) == 0;
}

bool arc_os_is_libc(const arc_os_mapping *area) {
    return strstr(area->name, "/libc.so") || strstr(area->name, "/ld-musl-");
}

bool arc_os_may_hold_pointers(const arc_os_mapping *area) {
    bool is_device =
        is_named(area, "/dev/") && !is_named(area, "/dev/zero") && !is_named(area, "/dev/shm/");
    return area->readable && !is_device && !is_named(area, "[v") &&
           (area->writable || !is_named(area, "/")) &&
           !(area->shared && area->end - area->start > LARGEST_SHARED_MAPPING);
}

typedef enum page_state {
    PAGE_UNUSED,
    PAGE_OWN,
    PAGE_COPY_ON_WRITE
} page_state;

/* The bits of an entry: 63 in memory, 62 in swap, 61 of a file, 58 a guard, 56 mapped nowhere
 * else. */
static page_state state_of_page(uint64_t entry) {
    if (!(entry >> 62) || entry >> 58 & 1)
        return PAGE_UNUSED;
    return entry >> 61 & 1 || entry >> 56 & 1 ? PAGE_OWN : PAGE_COPY_ON_WRITE;
}

static void read_page_map(int page_map, arc_os_bounds range, arc_os_range_action *action,
                          void *context) {
    uintptr_t page_size = getauxval(AT_PAGESZ);
    uintptr_t start = range.low;
    page_state run = PAGE_UNUSED;
    for (uintptr_t at = range.low; at < range.high;) {
        uint64_t entries[PAGES_AT_ONCE];
        size_t count = arc_min((range.high - at) / page_size, PAGES_AT_ONCE);
        size_t size = count * sizeof *entries;
        bool known = pread(page_map, entries, size, (off_t)(at / page_size * sizeof *entries)) ==
                     (ssize_t)size;
        for (size_t i = 0; i < count; i++, at += page_size) {
            page_state next = known ? state_of_page(entries[i]) : PAGE_COPY_ON_WRITE;
            if (next == run)
                continue;
            if (run != PAGE_UNUSED)
                action((arc_os_bounds){start, at}, run == PAGE_COPY_ON_WRITE, context);
            start = at;
            run = next;
        }
    }
    if (run != PAGE_UNUSED)
        action((arc_os_bounds){start, range.high}, run == PAGE_COPY_ON_WRITE, context);
}

/* Linux 6.7's PAGEMAP_SCAN skips empty page tables, where reading the file takes 8 bytes for each
 * page of a huge reservation. Returns the address up to which it has done the work. */
static uintptr_t scan_page_tables(int page_map, arc_os_bounds range, arc_os_range_action *action,
                                  void *context) {
    const unsigned long pagemap_scan = 0xC0606610;
    const uint64_t present_or_swapped = 1 << 3 | 1 << 4;
    struct {
        uint64_t start, end, categories;
    } found[64] = {0};
    while (range.low < range.high) {
        struct {
            uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
            uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
        } request = {.size = sizeof request,
                     .start = range.low,
                     .end = range.high,
                     .vec = (uintptr_t)found,
                     .vec_len = sizeof found / sizeof *found,
                     .category_anyof_mask = present_or_swapped};
        long count = ARC_SYSTEM(ioctl, page_map, pagemap_scan, &request);
        if (count < 0)
            break;
        for (long i = 0; i < count; i++)
            read_page_map(page_map,
                          (arc_os_bounds){(uintptr_t)found[i].start, (uintptr_t)found[i].end},
                          action, context);
        range.low =
            arc_max((uintptr_t)request.walk_end, count ? (uintptr_t)found[count - 1].end : 0);
    }
    return range.low;
}

void arc_os_each_used_range(int page_map, arc_os_bounds range, arc_os_range_action *action,
                            void *context) {
    if (range.high - range.low > LONG_RANGE)
        range.low = scan_page_tables(page_map, range, action, context);
    read_page_map(page_map, range, action, context);
}

/* hugetlbfs reports its holes as data. */
uintptr_t arc_os_each_data_range(int file, const arc_os_mapping *area, arc_os_range_action *action,
                                 void *context) {
    const uint32_t hugetlbfs = 0x958458F6;
    struct statfs system;
    if (fstatfs(file, &system) != 0 || (uint32_t)system.f_type == hugetlbfs)
        return area->start;
    uint64_t size = area->end - area->start;
    uint64_t page = getauxval(AT_PAGESZ);
    for (uint64_t done = 0; done < size;) {
        off_t data = lseek(file, (off_t)(area->offset + done), SEEK_DATA);
        if (data < 0 ? errno == ENXIO : (uint64_t)data >= area->offset + size)
            break;
        off_t hole = data < 0 ? data : lseek(file, data, SEEK_HOLE);
        if (hole <= data)
            return area->start + (uintptr_t)done;
        uint64_t first = ((uint64_t)data - area->offset) & -page;
        done = ((uint64_t)hole - area->offset + page - 1) & -page;
        done = done < size ? done : size;
        action((arc_os_bounds){area->start + (uintptr_t)first, area->start + (uintptr_t)done},
               false, context);
    }
    return area->end;
}

/* Opening a device can have effects, and opening a pipe can block. */
int arc_os_open_regular(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        return -1;
    errno = EINVAL;
    return S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
}

int arc_os_open_mapped_file(const char *process, const char *path) {
    static const char deleted[] = " (deleted)";
    char name[PATH_MAX + 64] = "";
    char program[64];
    size_t length = strlen(path);
    if (strlen(process) + sizeof "/root" > sizeof program || length >= PATH_MAX)
        return -1;
    memcpy(stpcpy(program, process), "/exe", sizeof "/exe");
    if (readlink(program, name, sizeof name - 1) > 0 && strncmp(name, path, length) == 0 &&
        (!name[length] || strcmp(name + length, deleted) == 0))
        return arc_os_open_regular(program);
    memcpy(stpcpy(stpcpy(name, process), "/root"), path, length + 1);
    return arc_os_open_regular(name);
}

static int only_if_mapped(int file, const arc_os_mapping *area) {
    struct stat status;
    if (file < 0 || (fstat(file, &status) == 0 && status.st_ino == area->inode))
        return file;
    close(file);
    return -1;
}

static char *append_hexadecimal(char *text, uintptr_t number) {
    if (number >= 16)
        text = append_hexadecimal(text, number / 16);
    *text = "0123456789abcdef"[number % 16];
    return text + 1;
}

/* map_files has even the files with no name, but needs a capability. */
int arc_os_open_file_of(const char *process, const arc_os_mapping *area) {
    char path[96] = "";
    char *dash = append_hexadecimal(stpcpy(stpcpy(path, process), "/map_files/"), area->start);
    *dash = '-';
    append_hexadecimal(dash + 1, area->end);
    int file = only_if_mapped(arc_os_open_regular(path), area);
    return file >= 0 || area->name[0] != '/'
               ? file
               : only_if_mapped(arc_os_open_mapped_file(process, area->name), area);
}

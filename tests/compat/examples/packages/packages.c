/* Loads the installed Debian packages as objects that own their dependencies, and drops them.
 * Packages that need each other stay behind, and the Debug library names them:
 *
 *     dpkg-query -W -f='${Package}\t${Pre-Depends}, ${Depends}\n' | ./packages_debug
 *
 * Each alternative of a dependency counts. Virtual packages are not resolved. */
#include <arcrt.h>

#include <string.h>

typedef struct Package {
    arc_header arc;
    struct Package **depends;
    size_t depends_length;
    char name[];
} Package;

typedef struct Index {
    arc_header arc;
    Package **packages;
    size_t length;
} Index;

static void package_describe(const void *self, char *buffer, size_t size) {
    snprintf(buffer, size, "%s", ((const Package *)self)->name);
}

static ARC_TYPE(Package, ARC_FIELDS(ARC_STRONG_BUFFER(Package, depends, depends_length)),
                .describe = package_describe);
static ARC_TYPE(Index, ARC_FIELDS(ARC_STRONG_BUFFER(Index, packages, length)));

/* Adds an owned reference to a strong buffer, which doubles when its length is a power of two. */
static void append_move(Package ***buffer, size_t *length, Package *package) {
    if ((*length & (*length - 1)) == 0) {
        Package **grown = reallocarray(*buffer, *length ? 2 * *length : 1, sizeof(Package *));
        if (!grown) {
            perror("packages");
            abort();
        }
        *buffer = grown;
    }
    (*buffer)[(*length)++] = package;
}

/* The package named by the first word of `text`, made if new; borrowed from the index. NULL if
 * there is no word. */
static Package *intern(Index *index, const char *text) {
    text += strspn(text, " ");
    size_t length = strcspn(text, " (:\t\n");
    if (length == 0)
        return NULL;
    for (size_t i = 0; i < index->length; i++) {
        const char *name = index->packages[i]->name;
        if (strncmp(name, text, length) == 0 && name[length] == '\0')
            return index->packages[i];
    }
    Package *package = arc_new_flex(Package, name, length + 1);
    memcpy(package->name, text, length);
    append_move(&index->packages, &index->length, package);
    return package;
}

static bool load_line(Index *index, char *line) {
    char *rest = strchr(line, '\t');
    Package *package = intern(index, line);
    if (!rest || !package)
        return false;
    for (rest++; rest;) {
        Package *needed = intern(index, strsep(&rest, ",|"));
        if (needed && needed != package)
            append_move(&package->depends, &package->depends_length, arc_retain(needed));
    }
    return true;
}

int main(void) {
    ARC_AUTO Index *index = arc_new(Index);
    char *line = NULL;
    size_t capacity = 0;
    size_t lines = 0;
    bool valid = true;
    while (valid && getline(&line, &capacity, stdin) >= 0) {
        lines++;
        valid = load_line(index, line);
    }
    free(line);
    if (!valid) {
        fprintf(stderr, "packages: line %zu is not a name, a tab and dependencies\n", lines);
        return 1;
    }
    printf("loaded %zu packages\n", lines);
}

/* Hands data to another thread through nothing but a __weak variable, in the way that is named. */
#include <arcrt/clang.h>

#include <pthread.h>
#include <sched.h>
#include <string.h>

ARC_STRUCT(Parcel, int weight;);
ARC_STRUCT_TYPE(Parcel);

typedef struct Label {
    __weak id target;
} Label;

static Label label;
static int message;
static const char *way;

static bool is(const char *name) {
    return strcmp(way, name) == 0;
}

static id look(void) {
    if (is("copy")) {
        __weak id copy = label.target;
        return copy;
    }
    if (is("move")) {
        __block Label moved = label;
        id (^reader)(void) = ^{
          return moved.target;
        };
        return reader();
    }
    return label.target;
}

static void *receive(void *unused) {
    while (!look())
        sched_yield();
    if (message == 0 && !is("race"))
        abort();
    return unused;
}

int main(int count, char **arguments) {
    pthread_t thread;
    way = arguments[count - 1];
    pthread_create(&thread, NULL, receive, NULL);

    __attribute__((objc_precise_lifetime)) id target = arc_make(Parcel);
    if (is("literal"))
        target = ^{
        };
    message = 1;
    label.target = target;
    if (is("race"))
        message = 2;
    return pthread_join(thread, NULL);
}

/* Every group as a pprof profile, which is a protocol buffer (profile.proto). A group's path stands
 * in for a call stack: the holder, then each step, and the type as the innermost frame.
 *
 * A message's fields may come in any order, and a reader joins repeated ones. So each string,
 * function and location is written where it is first needed, and nothing is kept in memory. */
#include "diag/report/report.h"

#include <string.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,

    VALUE_TYPE = 1,
    VALUE_UNIT = 2,
    SAMPLE_LOCATION = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,
    LABEL_KEY = 1,
    LABEL_STRING = 2,
    LOCATION_ID = 1,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,

    LENGTH_DELIMITED = 2,
    LONGEST_FIELD = 11 /* that is a number: its tag, and ten bytes */
};

/* The longest is a sample: a location for each step, a few other numbers, and a label. */
typedef struct message {
    size_t size;
    unsigned char bytes[(ARC_DBG_MAX_DEPTH + 10) * LONGEST_FIELD];
} message;

typedef struct writer {
    FILE *out;
    uint64_t strings;
    uint64_t made_in; /* the key of the label */
} writer;

static void add_varint(message *self, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        self->bytes[self->size++] = (unsigned char)(value | 0x80);
    self->bytes[self->size++] = (unsigned char)value;
}

static void add_number(message *self, unsigned field, uint64_t value) {
    add_varint(self, field << 3);
    add_varint(self, value);
}

static void add_heading(message *self, unsigned field, size_t size) {
    add_varint(self, field << 3 | LENGTH_DELIMITED);
    add_varint(self, size);
}

static void add_message(message *self, unsigned field, const message *inner) {
    add_heading(self, field, inner->size);
    memcpy(self->bytes + self->size, inner->bytes, inner->size);
    self->size += inner->size;
}

static void put_heading(const writer *self, unsigned field, size_t size) {
    message heading = {0};
    add_heading(&heading, field, size);
    (void)fwrite(heading.bytes, 1, heading.size, self->out);
}

static void put_message(const writer *self, unsigned field, const message *body) {
    put_heading(self, field, body->size);
    (void)fwrite(body->bytes, 1, body->size, self->out);
}

/* The index of a new string, which is the two texts joined. pprof prints a name as it is, so
 * control characters become spaces. */
static uint64_t put_string(writer *self, const char *first, const char *second) {
    put_heading(self, PROFILE_STRING, strlen(first) + strlen(second));
    (void)fputs(first, self->out);
    for (const unsigned char *at = (const unsigned char *)second; *at; at++)
        (void)fputc(*at < ' ' || *at == 0x7F ? ' ' : *at, self->out);
    return self->strings++;
}

static void put_sample_type(writer *self, const char *type, const char *unit) {
    message body = {0};
    add_number(&body, VALUE_TYPE, put_string(self, type, ""));
    add_number(&body, VALUE_UNIT, put_string(self, unit, ""));
    put_message(self, PROFILE_SAMPLE_TYPE, &body);
}

/* A function and its one location. pprof takes functions of one name for one. */
static void put_frame(writer *self, uint64_t id, const char *prefix, const char *name) {
    message function = {0};
    message line = {0};
    message location = {0};
    add_number(&function, FUNCTION_ID, id);
    add_number(&function, FUNCTION_NAME, put_string(self, prefix, name));
    put_message(self, PROFILE_FUNCTION, &function);
    add_number(&line, LINE_FUNCTION, id);
    add_number(&location, LOCATION_ID, id);
    add_message(&location, LOCATION_LINE, &line);
    put_message(self, PROFILE_LOCATION, &location);
}

/* Each group has two frames: the step or holder that leads to it, and its type. */
static uint64_t way_frame(const arc_dbg_group *group) {
    return 2 * (uint64_t)group->number + 1;
}

static uint64_t type_frame(const arc_dbg_group *group) {
    return way_frame(group) + 1;
}

static void put_sample(writer *self, const arc_dbg_group *group, const arc_dbg_maker *maker) {
    message sample = {0};
    add_number(&sample, SAMPLE_LOCATION, type_frame(group));
    for (const arc_dbg_group *at = group; at; at = at->parent)
        add_number(&sample, SAMPLE_LOCATION, way_frame(at));
    add_number(&sample, SAMPLE_VALUE, (uint64_t)maker->own.objects);
    add_number(&sample, SAMPLE_VALUE, (uint64_t)maker->own.bytes);
    if (maker->frames.count) {
        message label = {0};
        add_number(&label, LABEL_KEY, self->made_in);
        add_number(&label, LABEL_STRING, put_string(self, "", maker->frames.items[0].function));
        add_message(&sample, SAMPLE_LABEL, &label);
    }
    put_message(self, PROFILE_SAMPLE, &sample);
}

void arc_dbg_write_pprof(const arc_dbg_usage *usage, FILE *out) {
    writer self = {.out = out};
    put_string(&self, "", "");
    self.made_in = put_string(&self, "made_in", "");
    put_sample_type(&self, "inuse_objects", "count");
    put_sample_type(&self, "inuse_space", "bytes"); /* the last is the default */
    for (size_t i = 0; i < usage->listed.count; i++) {
        const arc_dbg_group *group = usage->listed.items[i];
        put_frame(&self, way_frame(group), group->cut ? "... " : "",
                  group->parent ? group->step : group->holder);
        put_frame(&self, type_frame(group), "", group->type);
        for (size_t k = 0; k < group->makers.count; k++)
            put_sample(&self, group, &group->makers.items[k]);
    }
}

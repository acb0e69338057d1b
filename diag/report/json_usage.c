/* The member "usage" of the JSON report. */
#include "diag/report/report.h"

#include <inttypes.h>

/* The members `objects` and `bytes`, with a prefix; in a comparison, their growth too. */
static void put_bulk(FILE *out, const char *prefix, const arc_dbg_bulk bulk[ARC_DBG_TIMES],
                     bool compared) {
    arc_dbg_bulk growth = arc_dbg_growth(bulk);
    (void)fprintf(out, "\"%sobjects\": %" PRId64 ", \"%sbytes\": %" PRId64, prefix,
                  bulk[ARC_DBG_NOW].objects, prefix, bulk[ARC_DBG_NOW].bytes);
    if (compared)
        (void)fprintf(out, ", \"%sobjects_growth\": %" PRId64 ", \"%sbytes_growth\": %" PRId64,
                      prefix, growth.objects, prefix, growth.bytes);
}

static void put_types(FILE *out, const char *before, const arc_dbg_type_usage *types, size_t count,
                      bool compared) {
    (void)fprintf(out, "%s[", before);
    for (size_t i = 0; i < count; i++) {
        arc_dbg_put_json_string(out, i ? ",\n    {\"type\": " : "\n    {\"type\": ", types[i].type);
        (void)fputs(", ", out);
        put_bulk(out, "", types[i].own, compared);
        (void)fputc('}', out);
    }
    (void)fputc(']', out);
}

static void put_path(FILE *out, const arc_dbg_group *group) {
    if (group->parent)
        put_path(out, group->parent);
    arc_dbg_put_json_string(
        out, group->parent ? ",\n    {\"step\": " : "\n    {\"step\": ", group->step);
    arc_dbg_put_json_string(out, ", \"type\": ", group->type);
    (void)fprintf(out, ", \"cut\": %s, \"repeated\": [", group->cut ? "true" : "false");
    for (size_t i = 0; i < group->link_count; i++)
        arc_dbg_put_json_string(out, i ? ", " : "", group->links[i]);
    (void)fputs("]}", out);
}

static void put_group(FILE *out, const arc_dbg_group *group, bool compared) {
    arc_dbg_put_json_string(out, "\n  {\"holder\": ", group->holder);
    arc_dbg_put_json_string(out, ", \"type\": ", group->type);
    (void)fputs(", \"path\": [", out);
    put_path(out, group);
    (void)fputs("],\n   ", out);
    put_bulk(out, "", group->own, compared);
    (void)fputs(", ", out);
    put_bulk(out, "retained_", group->retained, compared);
    if (compared)
        (void)fprintf(out, ", \"moved_objects\": %" PRId64 ", \"moved_bytes\": %" PRId64,
                      group->moved.objects, group->moved.bytes);
    (void)fprintf(out, ",\n   \"shared\": %" PRId64, group->shared);
    arc_dbg_put_json_string(out, ", \"also_held_through\": ", group->shared_by);
    put_types(out, ", \"holds\": ", group->parts.items, group->parts.count, false);
    (void)fputs(", \"stacks\": [", out);
    for (size_t i = 0; i < group->makers.count; i++) {
        const arc_dbg_maker *maker = &group->makers.items[i];
        (void)fprintf(out, "%s\n    {\"objects\": %" PRId64 ", \"bytes\": %" PRId64, i ? "," : "",
                      maker->own.objects, maker->own.bytes);
        arc_dbg_put_json_frames(out, ", \"made_at\": ", &maker->frames);
        (void)fputc('}', out);
    }
    (void)fputs("]}", out);
}

void arc_dbg_put_json_usage(FILE *out, const arc_dbg_usage *usage) {
    (void)fprintf(out, ",\n \"usage\": {\"profile\": \"%s\", \"compared\": %s, ",
                  usage->from_release ? "release" : "debug", usage->compared ? "true" : "false");
    put_bulk(out, "", usage->total, usage->compared);
    const int64_t *resident = usage->resident;
    if (resident[ARC_DBG_NOW])
        (void)fprintf(out, ", \"resident_bytes\": %" PRId64, resident[ARC_DBG_NOW]);
    if (resident[ARC_DBG_NOW] && resident[ARC_DBG_BEFORE])
        (void)fprintf(out, ", \"resident_bytes_growth\": %" PRId64,
                      resident[ARC_DBG_NOW] - resident[ARC_DBG_BEFORE]);
    arc_dbg_put_json_string(out, ", \"type\": ", usage->type);
    (void)fputs(", \"groups\": [", out);
    for (size_t i = 0; i < usage->listed.count; i++) {
        (void)fputs(i ? "," : "", out);
        put_group(out, usage->listed.items[i], usage->compared);
    }
    put_types(out, "],\n  \"types\": ", usage->types.items, usage->types.count, usage->compared);
    (void)fputc('}', out);
}

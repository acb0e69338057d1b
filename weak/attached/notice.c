/* Death notices. A notice is an attachment with a registry entry of its own, whose bits are the
 * program's arc_notice. The call and a cancel each try to end that entry's generation, under its
 * lock, and the one that does has won. So a stale arc_notice never leads to a freed record.
 * Model: sanitizer-ci/models/notice.pml. */
#include "arc/base/fault.h"
#include "arc/death/hooks.h"
#include "arc/heap/heap.h"
#include "weak/attached/attachments.h"

typedef struct notice_record {
    arc_attachment attachment;
    uint64_t handle;
    void (*callback)(void *context);
    void *context;
} notice_record;

/* A record that has come due belongs to the due list, whoever wins. */
static void call_notice(arc_due *due) {
    notice_record notice = {.handle = ((notice_record *)due)->handle};
    arc_impl_entry *entry = arc_bits_entry(notice.handle);
    arc_lock_in_sight(&entry->lock);
    bool wins = arc_bits_are_current(notice.handle);
    if (wins) {
        notice = *(notice_record *)due;
        arc_entry_expire(entry);
    }
    arc_unlock_in_sight(&entry->lock);
    arc_limited_record_free(due, sizeof notice);
    if (wins) {
        arc_entry_recycle(arc_bits_index(notice.handle));
        notice.callback(notice.context);
    }
}

static void call_at_once(arc_due *due) {
    ((notice_record *)due)->callback(((notice_record *)due)->context);
}

/* The subject is observed last, since that cannot be undone. */
static bool add_notice(arc_header *subject, notice_record wanted, arc_notice *notice) {
    notice_record *record = arc_limited_record_new(sizeof *record);
    uint64_t handle = record ? arc_registry_reserve() : 0;
    uint64_t bits = handle ? arc_attachments_prepare(subject) : 0;
    if (!bits) {
        if (handle)
            arc_entry_recycle(arc_bits_index(handle));
        if (record)
            arc_limited_record_free(record, sizeof *record);
        return false;
    }
    /* LeakSanitizer does not look in the annex. */
    arc_tools_keep(record);
    *record = wanted;
    record->attachment = (arc_attachment){{NULL, call_notice}, NULL, bits};
    record->handle = notice->bits = handle;
    arc_bits_entry(handle)->target = (arc_header *)(void *)record;
    arc_attachment_link(&record->attachment, &arc_attachments_lock(bits)->notices);
    arc_attachments_unlock(bits);
    return true;
}

bool arc_try_on_death(const void *object, void (*callback)(void *context), void *context,
                      arc_notice *notice) {
    ARC_ENTRY();
    arc_header *subject = arc_impl_header(object);
    if (!callback)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_on_death with a NULL callback");
    if (subject && !arc_impl_is_object(subject))
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_on_death of %p, which is an immediate",
                  object);
    if (subject)
        ARC_DEBUG_CALL(touch(subject, "arc_on_death"));
    notice_record wanted = {{{NULL, call_at_once}, NULL, 0}, 0, callback, context};
    if (subject && arc_info_is_dying(arc_info(subject)))
        arc_fire(&wanted.attachment.due);
    else if (subject && arc_info(subject) != ARC_IMPL_STATIC)
        return add_notice(subject, wanted, notice);
    *notice = (arc_notice){0};
    return true;
}

arc_notice arc_on_death(const void *object, void (*callback)(void *context), void *context) {
    ARC_ENTRY();
    arc_notice notice = {0};
    if (!arc_try_on_death(object, callback, context, &notice))
        arc_refuse_to_observe(object, "adding a notice to");
    return notice;
}

/* Under the notice's own lock. False if the record has come due. */
static bool withdraw_notice(notice_record *record) {
    bool listed = arc_attachments_lock(record->attachment.subject) != NULL;
    if (listed)
        arc_attachment_unlink(&record->attachment);
    arc_attachments_unlock(record->attachment.subject);
    return listed;
}

bool arc_notice_cancel(arc_notice notice) {
    if (!notice.bits || !arc_bits_are_current(notice.bits))
        return false;
    arc_impl_entry *entry = arc_bits_entry(notice.bits);
    arc_lock_in_sight(&entry->lock);
    bool wins = arc_bits_are_current(notice.bits);
    notice_record *record = wins ? (notice_record *)(void *)entry->target : NULL;
    if (wins)
        arc_entry_expire(entry);
    bool withdrawn = wins && withdraw_notice(record);
    arc_unlock_in_sight(&entry->lock);
    if (withdrawn)
        arc_limited_record_free(record, sizeof *record);
    if (wins)
        arc_entry_recycle(arc_bits_index(notice.bits));
    return wins;
}

/* Two threads cancel one notice while its subject dies: weak/attached/notice.c and weak/attached/attachments.c.
 *
 * Exactly one of the call and the cancels wins, and the record is freed once and never used after. */
#include "spin_lock.inc"

bool own_lock, subject_lock;
bool pending = true; /* the notice's own entry is in its generation */
bool alive = true;   /* so is the subject's */
bool listed = true;
byte freed, winners;

active [2] proctype canceller() {
    bool wins, withdrawn;
    lock(own_lock);
    wins = pending;
    if
    :: wins ->
        pending = false;
        assert(freed == 0);
#ifndef BROKEN_CANCEL_WITHOUT_THE_SUBJECTS_LOCK
        lock(subject_lock);
#endif
        withdrawn = alive;
        listed = listed && !withdrawn;
#ifndef BROKEN_CANCEL_WITHOUT_THE_SUBJECTS_LOCK
        unlock(subject_lock)
#endif
    :: else
    fi;
    unlock(own_lock);
    atomic { freed = freed + withdrawn; winners = winners + wins }
}

active proctype death() {
    bool due, wins;
    lock(subject_lock);
    due = listed;
    listed = false;
    alive = false;
    unlock(subject_lock);
    if
    :: due ->
        assert(freed == 0);
#ifdef BROKEN_CALL_WITHOUT_THE_NOTICES_LOCK
        wins = pending;
        pending = false;
#else
        lock(own_lock);
        wins = pending;
        pending = false;
        unlock(own_lock);
#endif
        atomic { freed++; winners = winners + wins }
    :: else
    fi
}

active proctype at_the_end() {
    timeout;
    assert(winners == 1 && freed == 1 && !own_lock && !subject_lock)
}

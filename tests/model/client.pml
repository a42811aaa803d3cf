/* The client's state machine: state.c, attach.c, lease.c, fine.c and the gate of the inline read,
 * one load or store a step. The coarse clocks have the same shape, with their own floor.
 *
 * ring.pml shows that one segment's time never goes back, so here a segment is just such a time. One
 * of the two runs ahead of the kernel and the other behind, so that any careless change shows as a
 * step back. Two threads read, while the second may also change over to the new segment, or meet a
 * step that is not published yet. With -DRESTORE, the process is instead restored from a checkpoint at
 * any moment, and finds the segment far ahead of its own clock.
 * Each -DWITHOUT_... removes one guard. */

#ifdef RESTORE
#define LAST_TICK 5
#else
#define LAST_TICK 6
#endif
#define LATER(a, b) ((a) > (b) -> (a) : (b))
#define GAP 9
#define LEASE 2
#define REALTIME (kernel + GAP * is_restored)
#define SEGMENT_TIME (shows_new == new_is_ahead -> REALTIME + 2 : REALTIME - 2)

mtype = {DETACHED, WATCHING, JOINING, FOLLOWING, VERIFYING, LEAVING};
#define FOLLOWS(s) (s == FOLLOWING || s == VERIFYING)

byte kernel = 3;
bit shows_new, new_is_ahead, is_restored;
byte lease_until, lease_end; /* realtime, and monotonic */

/* The gate's word. */
mtype state = WATCHING;
byte changes;
bit is_open;

byte floor;
bit raised_by_join, has_returned_time;

/* A ghost, for the check alone. */
byte latest;

proctype time()
{
    do
    :: d_step { kernel < LAST_TICK -> kernel++ }
#ifdef RESTORE
    :: d_step { !is_restored -> is_restored = 1 }
#endif
    :: break
    od
}

#define LOAD_GATE seen = state; seen_changes = changes
#define STATE_IS_UNCHANGED (changes == seen_changes)

inline change(to)
{
    d_step {
        if
        :: STATE_IS_UNCHANGED -> state = to; changes++; is_open = 0
        :: else
        fi
    }
}

inline raise_floor()
{
    d_step { old = floor; old_raised_by_join = raised_by_join }
    if
#ifndef WITHOUT_ONE_RAISE
    :: old_raised_by_join == (seen == JOINING)
    :: else ->
#else
    :: true ->
#endif
       d_step {
           value = old;
           if
#ifndef WITHOUT_JOIN_FLOOR
           :: has_returned_time && seen == JOINING -> value = LATER(old, kernel)
#endif
#ifndef WITHOUT_LEAVE_FLOOR
           :: has_returned_time && seen == LEAVING && !is_restored -> value = LATER(old, SEGMENT_TIME)
#endif
#if defined(WITHOUT_LEASE_END)
           :: has_returned_time && seen == LEAVING && is_restored -> value = LATER(old, SEGMENT_TIME)
#elif !defined(WITHOUT_RESTORE_FLOOR)
           :: has_returned_time && seen == LEAVING && is_restored -> value = LATER(old, lease_end)
#endif
           :: else
           fi
       }
       if
       :: STATE_IS_UNCHANGED ->
          d_step {
              if
#ifndef WITHOUT_ONE_RAISE
              :: floor != old || raised_by_join != old_raised_by_join
              :: else ->
#else
              :: true ->
#endif
                 floor = LATER(floor, value); raised_by_join = (seen == JOINING)
              fi
          }
       :: else
       fi
    fi;
    d_step { old = 0; old_raised_by_join = 0; value = 0 }
}

inline settle()
{
    do
    :: d_step { LOAD_GATE }
       if
       :: seen == JOINING || seen == LEAVING ->
          raise_floor();
          change((seen == JOINING -> FOLLOWING : WATCHING))
       :: else -> break
       fi
    od;
    skip
}

/* fastclock_renew_lease. */
inline renew()
{
#ifdef RESTORE
    if
    :: FOLLOWS(seen) ->
       old = REALTIME;
       if
       :: is_restored -> change(LEAVING)
       :: else ->
#ifdef WITHOUT_EARLY_DATE
          old = REALTIME;
#endif
          lease_end = LATER(lease_end, old + LEASE + 2);
          lease_until = old + LEASE
       fi;
       old = 0
    :: else
    fi;
#endif
    skip
}

inline full_read()
{
    /* The evidence for a join, or for the end of verifying, may or may not be there. */
    d_step { LOAD_GATE }
    if
    :: seen == WATCHING && !is_restored -> change(JOINING)
    :: seen == VERIFYING -> change(FOLLOWING)
    :: seen == VERIFYING -> change(LEAVING)
    :: skip
    fi;

    has_returned_time = 1;
    do
    :: settle();
#ifdef WITHOUT_PROOF_LAST
       renew();
#endif
       old = floor;
       d_step {
           value = (FOLLOWS(seen) -> SEGMENT_TIME : kernel);
           fast = (seen == FOLLOWING && value >= old);
           value = LATER(value, old);
           old = 0
       }
#ifndef WITHOUT_PROOF_LAST
       renew();
#endif
       if
#ifndef WITHOUT_SECOND_LOOK
       :: d_step { !STATE_IS_UNCHANGED -> value = 0; fast = 0 }
       :: else -> break
#else
       :: break
#endif
       fi
    od;
    skip;
    d_step {
#ifndef WITHOUT_OPENING_BY_EXCHANGE
        is_open = (STATE_IS_UNCHANGED -> fast : is_open);
#else
        is_open = fast;
#endif
        fast = 0
    }
}

inline read()
{
    least = latest;
    d_step { LOAD_GATE; fast = is_open }
    if
    :: fast ->
       d_step {
           value = SEGMENT_TIME;
#if defined(RESTORE) && !defined(WITHOUT_LEASE)
           fast = REALTIME < lease_until
#endif
       }
#ifndef WITHOUT_GATE_AFTERWARDS
       d_step { fast = fast && is_open && STATE_IS_UNCHANGED; value = (fast -> value : 0) }
#endif
    :: else
    fi;
    if
    :: fast
    :: else -> full_read()
    fi;
    d_step {
        assert(value >= least); /* no step back */
        assert(value <= kernel + LEASE + 2); /* it never stands still for longer than a lease */
        latest = LATER(latest, value);
        least = 0; value = 0; fast = 0; seen = 0; seen_changes = 0
    }
}

inline change_over()
{
    settle();
    if
    :: FOLLOWS(seen) -> change(LEAVING)
    :: else
    fi;
    settle();
    if
    :: d_step { !FOLLOWS(seen) && STATE_IS_UNCHANGED -> state = DETACHED; changes++ }
       shows_new = 1;
       d_step { state = WATCHING; changes++; seen = 0; seen_changes = 0 }
    :: else
    fi
}

#define LOCALS mtype seen; byte seen_changes, least, value, old; bit old_raised_by_join, fast

proctype first()
{
    LOCALS;

    read();
    read()
}

proctype second()
{
    LOCALS;

    read();
    if
#ifndef RESTORE
    :: change_over()
    :: d_step {
           state == FOLLOWING ->
#ifndef WITHOUT_VERIFYING
           state = VERIFYING;
#else
           state = WATCHING; raised_by_join = 0;
#endif
           changes++; is_open = 0
       }
#endif
    :: skip
    fi;
    read()
}

init
{
    atomic {
        if
        :: new_is_ahead = 1
        :: skip
        fi;
        run time(); run first(); run second()
    }
}

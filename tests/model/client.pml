/* The client's state machine: state.c, attach.c, fork.c, fine.c and the gate of the inline read,
 * one load or store a step. The coarse clocks have the same shape, with their own floor.
 *
 * ring.pml shows that one segment's time never goes back, so here a segment is just such a time. One
 * of the two runs ahead of the kernel and the other behind, so that any careless change shows as a
 * step back. Two threads read, while the second may also change over to the new segment, or fork.
 * Each -DWITHOUT_... removes one guard. */

#define LAST_TICK 6
#define LATER(a, b) ((a) > (b) -> (a) : (b))
#define SEGMENT_TIME (shows_new == new_is_ahead -> kernel + 2 : kernel - 2)

mtype = {DETACHED, WATCHING, JOINING, FOLLOWING, FORKED, LEAVING};
#define FOLLOWS(s) (s == FOLLOWING || s == FORKED)

byte kernel = 3;
bit shows_new, new_is_ahead;

/* The gate's word. */
mtype state = WATCHING;
byte changes;
bit is_open;

byte floor;
bit raised_by_join, has_returned_time;

/* Ghosts, for the check alone. */
byte latest;
bit first_is_reading;

proctype time()
{
    do
    :: d_step { kernel < LAST_TICK -> kernel++ }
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
           :: has_returned_time && seen == LEAVING -> value = LATER(old, SEGMENT_TIME)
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

inline full_read()
{
    /* fastclock_try_join, whose evidence may or may not be there. */
    d_step { LOAD_GATE }
    if
    :: seen == WATCHING -> change(JOINING)
    :: seen == FORKED -> change(FOLLOWING)
    :: seen == FORKED -> change(LEAVING)
    :: skip
    fi;

    has_returned_time = 1;
    do
    :: settle();
       old = floor;
       d_step {
           value = (FOLLOWS(seen) -> SEGMENT_TIME : kernel);
           fast = (seen == FOLLOWING && value >= old);
           value = LATER(value, old);
           old = 0
       }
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
    d_step { least = latest; first_is_reading = (_pid == 2 -> 1 : first_is_reading) }
    d_step { LOAD_GATE; fast = is_open }
    if
    :: fast -> value = SEGMENT_TIME;
#ifndef WITHOUT_GATE_AFTERWARDS
       d_step { fast = is_open && STATE_IS_UNCHANGED; value = (fast -> value : 0) }
#endif
    :: else
    fi;
    if
    :: fast
    :: else -> full_read()
    fi;
    d_step {
        assert(value >= least); /* no step back */
        latest = LATER(latest, value);
        first_is_reading = (_pid == 2 -> 0 : first_is_reading);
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
    :: change_over()
    :: /* The child has no other thread, so its first one starts afresh or not at all. */
       d_step {
           !first_is_reading && state == FOLLOWING ->
#ifndef WITHOUT_FORKED
           state = FORKED;
#else
           state = WATCHING; raised_by_join = 0;
#endif
           changes++; is_open = 0
       }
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

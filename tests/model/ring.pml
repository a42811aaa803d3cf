/* The ring protocol: publisher.c, fastclock_ring_read and hold.c, one store or load a step.
 *
 * The kernel's clock is the counter itself, and an epoch is two ticks. Each line is off by a whole
 * epoch, either way, so that any careless changeover shows as a step back. Readers write nothing,
 * so one read each covers every pair of reads. Each -DWITHOUT_... removes one guard. */

#define EPOCH 2
#define LAST_TICK 11
#define SLOTS 2
#define INDEX(counter) (((counter) / EPOCH) % SLOTS)
#define LATER(a, b) ((a) > (b) -> (a) : (b))

byte counter = EPOCH;

byte sequence[SLOTS], cycle_last[SLOTS], base[SLOTS];
byte floor;

/* Ghosts, for the checks alone. */
byte published_base[LAST_TICK / EPOCH + 3];
byte latest;

active proctype time()
{
    do
    :: d_step { counter < LAST_TICK -> counter++ }
    :: break
    od
}

/* A stall needs no modelling: any process may wait before any step. */
#define MAY_DIE if :: skip :: atomic { lives > 0 -> lives--; start = 0; line = 0; goto successor } fi

active proctype writer()
{
    byte lives = 1, start, line;

successor: /* keeps nothing but the segment */
end:
    do
    :: atomic {
           /* The next epoch, if its slot is free and it is not there already. */
           sequence[INDEX(counter + EPOCH)] <= counter ->
           start = (counter / EPOCH + 1) * EPOCH;
           if
           :: line = start - EPOCH
           :: line = start + EPOCH
           fi;
           line = LATER(line, floor);
           line = LATER(line, (sequence[0] -> base[0] + EPOCH : 0));
           line = LATER(line, (sequence[1] -> base[1] + EPOCH : 0))
       }
#ifndef WITHOUT_FLOOR
       floor = LATER(floor, (sequence[INDEX(start)] -> base[INDEX(start)] + EPOCH : 0));
       MAY_DIE;
#endif
#ifndef WITHOUT_EMPTYING
       sequence[INDEX(start)] = 0;
       MAY_DIE;
#endif
       cycle_last[INDEX(start)] = start;
       MAY_DIE;
       base[INDEX(start)] = line;
       MAY_DIE;

       /* host_commit_before: the deadline leaves as much room as the line can be behind. */
#ifdef WITHOUT_RESTARTABLE_COMMIT
       if
#else
       atomic { if
#endif
#ifdef WITHOUT_DEADLINE
       :: true ->
#else
       :: counter + EPOCH > start
       :: else ->
#endif
          d_step { published_base[start / EPOCH] = line; sequence[INDEX(start)] = start + EPOCH }
#ifdef WITHOUT_RESTARTABLE_COMMIT
       fi;
#else
       fi }
#endif
       d_step { start = 0; line = 0 }
    od
}

/* Leaves `seen` 0 unless the copy is whole. */
inline copy_slot(index)
{
    seen = sequence[index];
    first = cycle_last[index];
    value = base[index];
#ifndef WITHOUT_SECOND_LOOK
    seen = (sequence[index] == seen -> seen : 0);
#endif
    skip
}

inline keep_slot(index)
{
    copy_slot(index);
    d_step {
        ends[index] = seen;
        bases[index] = (seen -> value : 0);
        assert(seen == 0 || (first + EPOCH == seen && value == published_base[first / EPOCH]));
        seen = 0; first = 0; value = 0
    }
}

inline hold_by(index)
{
    if
    :: ends[index] != 0 && ends[index] <= now ->
#ifndef WITHOUT_HOLD_AT_END
       least = LATER(least, bases[index] + EPOCH);
#endif
       skip
    :: ends[index] > now && (seen == 0 || ends[index] < seen) ->
       seen = ends[index];
       value = bases[index]
    :: else
    fi
}

byte turn;

active [2] proctype reader()
{
    byte before, now, seen, first, value, kernel, least, result;
    byte ends[SLOTS], bases[SLOTS];

    /* Overlapping calls promise nothing about each other, so the second starts after the first. */
    atomic { turn == _pid - 2 -> before = latest }

    if
    :: /* The inline read. */
       now = counter;
       copy_slot(INDEX(now));
       if
       :: seen > now && first <= now ->
          d_step {
              result = value + now - first;
              assert(result == published_base[now / EPOCH] + now % EPOCH) /* not torn */
          }
          goto finish
       :: else -> d_step { now = 0; seen = 0; first = 0; value = 0 }
       fi
    :: skip /* a process whose fast path is closed */
    fi;

#ifndef WITHOUT_KERNEL_FIRST
    kernel = counter;
#endif
#ifdef WITHOUT_FLOOR_LAST
    least = floor;
#endif
    keep_slot(0);
    keep_slot(1);
#ifndef WITHOUT_FLOOR_LAST
    least = floor;
#endif
#ifdef WITHOUT_KERNEL_FIRST
    kernel = counter;
#endif
    d_step {
        now = counter;
        hold_by(0);
        hold_by(1);
        result = LATER(kernel, least);
        if
        :: seen != 0 && seen - EPOCH <= now -> result = value + now + EPOCH - seen
#ifndef WITHOUT_HOLD_AT_START
        :: seen != 0 && seen - EPOCH > now && value < result -> result = value
#endif
        :: else
        fi
    }

finish:
    skip;
    d_step {
        assert(result >= before); /* no step back */
        latest = result;
        turn++;
        before = 0; now = 0; seen = 0; first = 0; value = 0; kernel = 0; least = 0; result = 0;
        ends[0] = 0; ends[1] = 0; bases[0] = 0; bases[1] = 0
    }
}

/* The ring protocol: publisher.c, fastclock_slot_read and clamp.c, one store or load a step.
 *
 * The kernel's clock is the counter itself, and an epoch is two cycles. Each line is off by a whole
 * epoch, either way, so that any careless changeover shows as a step back. Readers write nothing,
 * so one read each covers every pair of reads. Each -DWITHOUT_... removes one guard. */

#define EPOCH 2
#define LAST_TICK 9
#define SLOTS 2
#define INDEX(counter) (((counter) / EPOCH) % SLOTS)
#define LATER(a, b) ((a) > (b) -> (a) : (b))

byte counter = EPOCH;

byte sequence[SLOTS], cycle_last[SLOTS], base[SLOTS];
byte floor;

/* Ghosts, for the checks alone. */
byte base_epoch[SLOTS]; /* the epoch that each base was stored for */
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
       d_step { base[INDEX(start)] = line; base_epoch[INDEX(start)] = start; line = 0 }
       MAY_DIE;

       /* commit_before: the deadline leaves as much room as the line can be behind. */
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
          sequence[INDEX(start)] = start + EPOCH
#ifdef WITHOUT_RESTARTABLE_COMMIT
       fi;
#else
       fi }
#endif
       start = 0
    od
}

/* Leaves `seen` 0 unless the reader takes the copy to be whole. */
inline copy_slot(index)
{
    seen = sequence[index];
    if
    :: seen == 0
    :: else ->
       first = cycle_last[index];
       d_step { value = base[index]; value_epoch = base_epoch[index] }
       d_step {
#ifndef WITHOUT_SECOND_LOOK
           seen = (sequence[index] == seen -> seen : 0);
#endif
           assert(seen == 0 || (first + EPOCH == seen && value_epoch == first)); /* not torn */
           value = (seen -> value : 0);
           first = 0; value_epoch = 0
       }
    fi
}

inline keep_slot(index)
{
    copy_slot(index);
    atomic { ends[index] = seen; bases[index] = value; seen = 0; value = 0 }
}

inline hold_by(index)
{
    if
    :: ends[index] != 0 && ends[index] <= now ->
#ifndef WITHOUT_CLAMP_AT_END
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
    byte now, seen, first, value, value_epoch, kernel, least, result;
    byte ends[SLOTS], bases[SLOTS];

    /* Overlapping calls promise nothing about each other, so the second starts after the first. */
    turn == _pid - 2;

    if
    :: /* The inline read. */
       now = counter;
       copy_slot(INDEX(now));
       if
       :: atomic { seen > now && seen - EPOCH <= now -> result = value + now + EPOCH - seen; goto finish }
       :: atomic { else -> now = 0; seen = 0; value = 0 }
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
#ifndef WITHOUT_CLAMP_AT_START
        :: seen != 0 && seen - EPOCH > now && value < result -> result = value
#endif
        :: else
        fi;
        now = 0; seen = 0; value = 0; kernel = 0; least = 0;
        ends[0] = 0; ends[1] = 0; bases[0] = 0; bases[1] = 0
    }

finish:
    atomic {
        assert(result >= latest); /* no step back */
        latest = (turn == 0 -> result : 0);
        turn++;
        now = 0; seen = 0; value = 0; result = 0
    }
}

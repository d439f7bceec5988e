/* Two ranks write into whichever shuttles they hold, and get those in which a piece arrives. No
 * credit is involved: the stamp alone must order a reader's use after the writer's.
 *
 * Order: PUSH net/ring.h ring_push store stamp
 * Order: PEEK net/ring.h ring_peek load stamp
 * Flaw: KEPT_BEFORE_READING */
#define THREADS 2
#define PIECES 3
#define STAMP(writer) (writer)
#define SHUTTLE(number) (2 + (number))
#define WORDS 4
#include "memory.pml"

byte places[2 * PIECES], contents[2];

active [2] proctype rank() {
    byte me = _pid - 1;
    byte held = 1 << me, sent, taken, stamp, place;
    START;
    do
    :: held && sent < PIECES ->
        if :: held & 1 -> place = 0 :: held & 2 -> place = 1 fi;
        touch(SHUTTLE(place));
        d_step { held = held & ~(1 << place); contents[place] = me * PIECES + sent;
                 places[me * PIECES + sent] = place; sent++ }
        store(STAMP(me), sent, PUSH)
    :: taken == stamp && taken < PIECES -> load(stamp, STAMP(1 - me), PEEK)
    :: taken < stamp && KEPT_BEFORE_READING -> held = held | 1 << places[(1 - me) * PIECES + taken]
    :: taken < stamp ->
        place = places[(1 - me) * PIECES + taken];
        touch(SHUTTLE(place));
        assert(contents[place] == (1 - me) * PIECES + taken);
        d_step { held = held | 1 << place; taken++ }
    :: sent == PIECES && taken == PIECES -> break
    od;
    END
}

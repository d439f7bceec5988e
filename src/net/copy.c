#include "net/copy.h"

#include "base/numbers.h"

enum { STRING_MOVE_FROM = 1024, STAGE = 8192 };

/* An ordinary store first fetches its line from the core that last read it. A string move writes
 * whole lines without fetching them, which doubles the rate between cores. */
void copy_shared(void *to, const void *from, size_t length) {
#ifdef __x86_64__
    if (length >= STRING_MOVE_FROM) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length) : : "memory");
        return;
    }
#endif
    memcpy(to, from, length);
}

/* For the same reason, scattered data is gathered in the local cache first. */
static NOINLINE void stage_to_shared(char *to, const struct buffer *from, int64_t position,
                                     int64_t length) {
    _Alignas(CACHE_LINE) char stage[STAGE];
    for (int64_t done = 0; done < length; done += STAGE) {
        int64_t part = min64(STAGE, length - done);
        buffer_read(from, position + done, stage, part);
        copy_shared(to + done, stage, (size_t)part);
    }
}

void copy_buffer_to_shared(void *to, const struct buffer *from, int64_t position, int64_t length) {
    if (length < STRING_MOVE_FROM || buffer_is_on_device(from))
        buffer_read(from, position, to, length);
    else if (from->type)
        stage_to_shared(to, from, position, length);
    else
        copy_shared(to, from->address + position, (size_t)length);
}

void copy_shared_to_buffer(const struct buffer *to, int64_t position, const void *from,
                           int64_t length) {
    if (to->type || length < STRING_MOVE_FROM)
        buffer_write(to, position, from, length);
    else
        copy_shared(to->address + position, from, (size_t)length);
}

/* Datatypes of point-to-point messages. A message has no room for its datatype, so a note goes
 * ahead of it, the first time that such a message is sent. Packets between two ranks stay in order,
 * so the note is there when the message is. A receive is wrong if it agrees with no note for its
 * context, source, tag and length. That needs no pairing of notes with messages, and is never a
 * guess. */
#include <search.h>

#include "base/memory.h"
#include "tool/check.h"

enum { NOTE_TAG = 1, REMEMBERED_BITS = 16, MAX_KEYS = 1 << 18 };

struct note {
    struct note_key {
        uint64_t context;
        int32_t source, tag;
        int64_t length;
    } key;
    struct payload payload;
    struct note *next; /* with the same key */
};

/* A note on its way out. */
struct parcel {
    struct note note;
    struct request *request;
};

static struct context *channel;
static uint64_t *remembered; /* fingerprints of notes that were sent; a lost one is sent again */
static void *notes;          /* a tree, by key */
static int key_count;

void check_start(struct context *context) {
    channel = context;
    remembered = memory_sparse(1 << REMEMBERED_BITS, sizeof *remembered);
}

static uint64_t fingerprint(int process, const struct note *note) {
    const struct note_key *key = &note->key;
    const struct digest *digest = &note->payload.digest;
    uint64_t words[] = {process,     key->context, key->tag,
                        key->length, digest->hash, digest->untyped};
    uint64_t hash = 1;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        hash = (hash ^ hash >> 29 ^ words[i]) * UINT64_C(0xbf58476d1ce4e5b9);
    return hash;
}

static void discard(void *argument) {
    struct parcel *parcel = argument;
    request_free(parcel->request);
    free(parcel);
}

void check_announce(const struct envelope *to, struct payload payload) {
    int process = group_process(to->context->peers, to->rank);
    struct note note = {.key = {to->context->id, to->context->rank, to->tag, payload.digest.size},
                        .payload = payload};
    uint64_t print = fingerprint(process, &note);
    uint64_t *slot = &remembered[print >> (64 - REMEMBERED_BITS)];
    if (*slot == print || process >= channel->group->size)
        return;
    struct parcel *parcel = memory_duplicate(&(struct parcel){note, NULL}, sizeof *parcel);
    if (msg_isend(buffer_of_bytes(parcel, sizeof note),
                  (struct envelope){channel, process, NOTE_TAG}, SEND_STANDARD, &parcel->request))
        error_fatal(error_fix(), "%s", error_cause());
    request_follow(parcel->request, discard, parcel);
    *slot = print;
}

static int compare_keys(const void *one, const void *other) {
    return memcmp(one, other, sizeof(struct note_key));
}

static struct note *notes_for(const struct note_key *key) {
    struct note **node = tfind(key, &notes, compare_keys);
    return node ? *node : NULL;
}

/* Once the tree is full, messages with new keys go unchecked. Known keys still get all notes. */
static void keep(struct note note) {
    struct note *first = notes_for(&note.key);
    for (const struct note *each = first; each; each = each->next)
        if (fingerprint(0, each) == fingerprint(0, &note))
            return;
    if (first) {
        note.next = first->next;
        first->next = memory_duplicate(&note, sizeof note);
    } else if (key_count < MAX_KEYS) {
        key_count++;
        note.next = NULL;
        tsearch(memory_duplicate(&note, sizeof note), &notes, compare_keys);
    }
}

/* False when no note has arrived, and no other thread is in the middle of one. */
static bool take_note(void) {
    static int underway;
    struct message *message;
    struct status status;
    if (!msg_probe((struct envelope){channel, RANK_ANY, NOTE_TAG}, false, &message, &status))
        return underway;
    struct note note = {0};
    struct request *request = msg_imrecv(buffer_of_bytes(&note, sizeof note), message);
    underway++;
    request_wait(request);
    underway--;
    request_finish(request, &status);
    keep(note);
    return true;
}

static bool is_expected(const struct note_key *key, struct digest digest) {
    for (const struct note *note = notes_for(key); note; note = note->next)
        if (digest_agrees(note->payload.digest, digest))
            return true;
    return false;
}

void check_received(const struct visit *receive, const struct status *status) {
    const struct context *context = receive->envelope.context;
    const struct payload *unit = &receive->unit;
    struct note_key key = {context->id, status->source, status->tag, status->length};
    struct digest digest = digest_repeat(unit->digest, key.length / unit->digest.size);
    /* A message may end within an element, unless that is a single number. */
    if (digest.size != key.length && (digest.untyped || !digest_is_single(unit->digest)))
        digest = (struct digest){.size = key.length, .untyped = true};
    while (!is_expected(&key, digest) && take_note())
        continue;
    const struct note *note = notes_for(&key);
    if (!note || note->payload.digest.untyped || is_expected(&key, digest))
        return;
    check_fail("mismatched datatypes",
               memory_format("rank %d sent %s with tag %d on %s, but %s on rank %d receives "
                             "elements %s%s",
                             key.source, check_describe(&note->payload), key.tag,
                             check_comm_name(context), receive->function, context->rank,
                             strncmp(unit->type_name, "of ", 3) ? "of " : "", unit->type_name),
               "send and receive the same sequence of basic datatypes");
}

/* Host lists, hostfiles, rankfiles, files of programs, and Slurm's lists. The first byte chooses.
 */
#include "fuzz.h"
#include "job/nodelist.h"
#include "launch/appfile.h"
#include "launch/rankfile.h"

static void free_words(struct words *words, bool has_colons) {
    for (int i = 0; i < words->count; i++)
        if (!has_colons || strcmp(words->items[i], ":") != 0)
            free(words->items[i]);
    free(words->items);
}

/* A name goes to the remote shell, which must take it for nothing else. */
static bool check_names(enum error error, struct hostlist *list) {
    for (const struct host_entry *entry = list->entries; entry; entry = entry->hh.next)
        FUZZ_CHECK(*entry->name && *entry->name != '-' && entry->slots >= 0 &&
                   !strpbrk(entry->name, " \t\r\n;&|<>$`'\"\\[]"));
    FUZZ_CHECK(HASH_COUNT(list->entries) <= MOST_HOSTS && (error || list->entries));
    hostlist_clear(list);
    return !error;
}

static bool read_rankfile(void) {
    struct hostlist listed = {0};
    struct rankfile file = {0};
    hostlist_add(&listed, "a,b");
    enum error error = rankfile_read("file", &listed, &file);
    for (int rank = 0; !error && rank < file.hosts.count; rank++)
        FUZZ_CHECK(file.hosts.items[rank] && file.slots.items[rank]);
    free_words(&file.hosts, false);
    free_words(&file.slots, false);
    hostlist_clear(&listed);
    return !error;
}

static bool read_programs(void) {
    struct words words = {0};
    enum error error = appfile_read("file", &words);
    free_words(&words, true);
    return !error;
}

static bool read_slurm_list(const char *text) {
    char name[CARD_NAME_SIZE];
    bool has_item = false;
    for (int position = 0; position < MOST_HOSTS; position = 3 * position + 1)
        has_item |= nodelist_name(text, position, name) + (nodelist_number(text, position) >= 0);
    return has_item;
}

bool fuzz_read(char *bytes, size_t size) {
    struct hostlist list = {0};
    fuzz_set_file(bytes + 1, size ? size - 1 : 0);
    switch (*bytes) {
    case 'L':
        return check_names(hostlist_add(&list, bytes + 1), &list);
    case 'H':
        return check_names(hostlist_read_file(&list, "file"), &list);
    case 'R':
        return read_rankfile();
    case 'P':
        return read_programs();
    case 'S':
        return read_slurm_list(bytes + 1);
    default:
        return false;
    }
}

void fuzz_start(void) {
    FUZZ_GOOD("La,b:4,r[1-2]n[08-10,20].x:2,Ada@[fd00::3]:4,10.0.0.[1-2]");
    FUZZ_GOOD("Ln[9223372036854775]");
    FUZZ_BAD("Ln[1-999999999]");
    FUZZ_BAD("Ln[1,1,1,1][1,1,1,1][1,1,1,1][1,1,1,1][1,1,1,1][1,1,1,1][1,1,1,1][1,1,1,1]");
    FUZZ_BAD("Ln[1][1][1][1][1][1][1][1][1][1][1][1][1][1][1][1][1]");
    FUZZ_GOOD("H\xef\xbb\xbf# mine\r\na slots = 2 max_slots=4\nb:2:ifhn=b-ib user=ada\nn[1-2] 3");
    FUZZ_GOOD("H\xff\xfem\0\r\0\n\0n\0");
    FUZZ_GOOD("Rrank 1=+n1 slot=1:0-3,5\nrank 0 = a slots=*;0:* # first\n");
    FUZZ_BAD("Rrank 0=a slot=0\nrank 4000=a slot=0\n");
    FUZZ_GOOD("P-n 2 ./a 'x y' \\\n \xe2\x80\x9cz\xe2\x80\x9d : ./b # c\n-np 1 ./c\n");
    FUZZ_GOOD("Slogin,rack[1-2]n[01-16,20]-ib");
    FUZZ_GOOD("S2(x3),1,16(x100)");
}

#include "launch/hostlist.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

/* The list as "a:1 b:2", or the cause of the error. Clears the list. */
static const char *outcome(enum error error, struct hostlist *list) {
    static char text[512];
    int length = 0;
    for (const struct host_entry *entry = list->entries; entry && !error; entry = entry->hh.next)
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%s:%d",
                           length ? " " : "", entry->name, entry->slots);
    hostlist_clear(list);
    return error ? error_cause() : text;
}

static void lists(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a,b:4,A", "a:2 b:4"},
        {"a, b,", "a:1 b:1"},
        {"node[08-10]:2", "node08:2 node09:2 node10:2"},
        {"n[1,9-10],m", "n1:1 n9:1 n10:1 m:1"},
        {"r[1-2]n[1-2].x", "r1n1.x:1 r1n2.x:1 r2n1.x:1 r2n2.x:1"},
        {"w.a.test,w.b.test", "w.a.test:1 w.b.test:1"},
        {"10.0.0.[1-2]:3", "10.0.0.1:3 10.0.0.2:3"},
        {"FD00:77::2,[fd00:77::3]:4,::1", "fd00:77::2:1 fd00:77::3:4 ::1:1"},
        {"Ada@Node:2,ada@[::1]:3", "Ada@node:2 ada@::1:3"},
        {"", "the list of hosts is empty"},
        {"-oProxyCommand", "\"-oProxyCommand\" is not a host name"},
        {"a;b", "\"a;b\" is not a host name"},
        {":4", "\"\" is not a host name"},
        {"a:", "\"\" is not a number of slots"},
        {"a:-1", "\"-1\" is not a number of slots"},
        {"a:99999999999", "\"99999999999\" is not a number of slots"},
        {"n[3-1]", "the range in \"n[3-1]\" cannot be read"},
        {"n[1-2", "the range in \"n[1-2\" cannot be read"},
        {"n[0-999999999]", "with \"n[0-999999999]\", the ranges stand for more than 1048576 hosts"},
        {"r[0-9999]n[0-9999]",
         "with \"r[0-9999]n[0-9999]\", the ranges stand for more than 1048576 hosts"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct hostlist list = {0};
        assert_string_equal(outcome(hostlist_add(&list, cases[i][0]), &list), cases[i][1]);
    }
}

static void files(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a slots=2\nb slots=1\n", "a:2 b:1"},
        {"a:2\nb", "a:2 b:1"},
        {"a\nb\na\n", "a:2 b:1"},
        {"a\rb\ra\r", "a:2 b:1"},
        {"\xef\xbb\xbf# mine\r\n\r\n  A\tSlots = 2 # two\r\nb\xc2\xa0\r\n", "a:2 b:1"},
        {"a 2\nb : 1\n", "a:2 b:1"},
        {"a max_slots=2\nb slots=1 max-slots=8\n", "a:2 b:1"},
        {"a:2:ifhn=a-ib binding=user:0,1\nb user=ada\n", "a:2 ada@b:1"},
        {"n[1-2] cpu=4\nfd00::1 slots=0", "n1:4 n2:4 fd00::1:0"},
        {"# nothing\n\n", "hosts names no host"},
        {"a\r\n\r\nb slots=two\r\n", "line 3 of hosts: \"two\" is not a number of slots"},
        {"a\nb slts=2\n", "line 2 of hosts: \"slts=\" means nothing here"},
        {"a:2 slots=3", "line 1 of hosts: it gives both 3 and 2 slots"},
        {"a b", "line 1 of hosts: \"b\" is not a number of slots"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct hostlist list = {0};
        assert_string_equal(outcome(hostlist_read_text(&list, cases[i][0], "hosts"), &list),
                            cases[i][1]);
    }
}

static const char *read_saved(const char *bytes, size_t size) {
    char path[32];
    struct hostlist list = {0};
    int fd = memfd_create("hosts", 0);
    assert_int_equal(write(fd, bytes, size), size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    const char *text = outcome(hostlist_read_file(&list, path), &list);
    close(fd);
    return text;
}

static void encodings(void **state) {
    (void)state;
    assert_string_equal(read_saved("\xff\xfem\0\r\0\n\0n\0", 10), "m:1 n:1");
    assert_string_equal(read_saved("\xfe\xff\0m\0\n\0n", 8), "m:1 n:1");
    assert_string_equal(read_saved("m # caf\xe9\n", 9), "m:1");
    assert_non_null(strstr(read_saved("m\n\0n\n", 5), "is not a text file"));
    assert_non_null(strstr(read_saved("", 0), "names no host"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lists), cmocka_unit_test(files),
                                       cmocka_unit_test(encodings)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* PMI's messages as real servers write them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "job/pmi_wire.h"

static void values_are_found(void **state) {
    (void)state;
    static const struct {
        int version;
        const char *bytes, *key, *value;
    } cases[] = {
        {1, "cmd=maxes rc=0 keylen_max=64\n", "keylen_max", "64"},
        {1, "cmd=get_result rc=0 value=a b=c\n", "value", "a b=c"},
        {1, "cmd=get_result rc=0 value=V found=TRUE\n", "value", "V"},
        {1, "cmd=x msg=no such key rc=-1\n", "msg", "no such key"},
        {1, "cmd=x  rc=0 \n", "rc", "0"},
        {2, "14    cmd=kvs-fence;", "cmd", "kvs-fence"},
        {2, "    22cmd=x;value=a;;b;rc=0;", "value", "a;b"},
        {2, "18    cmd=x;value=;rc=7;", "rc", "7"},
    };
    struct pmi_message message = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t size = strlen(cases[i].bytes);
        for (size_t part = 0; part < size; part++)
            assert_int_equal(pmi_wire_read(cases[i].version, cases[i].bytes, part, &message), 0);
        assert_int_equal(pmi_wire_read(cases[i].version, cases[i].bytes, size, &message), size);
        assert_string_equal(pmi_wire_text(&message, cases[i].key, "absent"), cases[i].value);
    }
    assert_int_equal(pmi_wire_read(2, "cmd=init\n", 9, &message), -1);
    assert_int_equal(pmi_wire_read(2, "-3    cmd", 9, &message), -1);
    free(message.text);
}

static void a_value_cannot_end_its_message(void **state) {
    (void)state;
    char *first = pmi_wire_write(1, "put", PMI_FIELDS("value", "a\nb"));
    char *second = pmi_wire_write(2, "kvs-put", PMI_FIELDS("key", PMI_NUMBER(-7), "value", "a;b"));
    assert_string_equal(first, "cmd=put value=a b\n");
    assert_string_equal(second, "30    cmd=kvs-put;key=-7;value=a;;b;");
    free(first);
    free(second);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_are_found),
                                       cmocka_unit_test(a_value_cannot_end_its_message)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

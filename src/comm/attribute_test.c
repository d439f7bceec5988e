#include "comm/attribute.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/lock.h"

static struct attributes *first_list, *second_list;
static const struct attribute_owner first = {OWNER_WINDOW, NULL, &first_list};
static const struct attribute_owner second = {OWNER_WINDOW, NULL, &second_list};
static intptr_t deleted;

static enum error add_one(const struct keyval *keyval, struct object *owner, void *value,
                          void **copy, bool *keep) {
    (void)keyval, (void)owner;
    assert_false(lock_taken);
    *copy = (void *)((intptr_t)value + 1);
    *keep = true;
    return ERROR_NONE;
}

static enum error note(const struct keyval *keyval, struct object *owner, void *value) {
    (void)keyval, (void)owner;
    assert_false(lock_taken);
    deleted = (intptr_t)value;
    return ERROR_NONE;
}

static void never_called(void) {
    fail();
}

static struct keyval *integer_keyval(user_function copy) {
    static const struct attribute_trampolines trampolines = {ATTRIBUTE_INTEGER, add_one, note};
    struct keyval *keyval = NULL;
    keyval_create(OWNER_WINDOW, copy, never_called, &keyval, NULL, &trampolines);
    return keyval;
}

static void *read_as(struct attribute_owner owner, struct keyval *keyval,
                     enum attribute_flavor flavor) {
    void *value = NULL;
    bool found = false;
    assert_int_equal(attribute_get(owner, keyval, flavor, &value, &found), ERROR_NONE);
    assert_true(found);
    return value;
}

static void c_reads_an_integer_through_a_pointer(void **state) {
    (void)state;
    struct keyval *keyval = integer_keyval(ATTRIBUTE_DUP);
    attribute_set(first, keyval, ATTRIBUTE_INTEGER, (void *)-5);
    assert_int_equal(*(int *)read_as(first, keyval, ATTRIBUTE_POINTER), -5);
    assert_int_equal((intptr_t)read_as(first, keyval, ATTRIBUTE_ADDRESS), -5);
    attribute_set(first, keyval, ATTRIBUTE_ADDRESS, (void *)INTPTR_MAX);
    assert_int_equal(deleted, -5);
    assert_int_equal(attribute_copy_all(first, second), ERROR_NONE);
    attribute_discard_all(first);
    assert_int_equal(*(intptr_t *)read_as(second, keyval, ATTRIBUTE_POINTER), INTPTR_MAX);
    attribute_discard_all(second);
    keyval_free(OWNER_WINDOW, keyval);
}

static void callbacks_run_unlocked_with_their_own_flavor(void **state) {
    (void)state;
    struct keyval *keyval = integer_keyval(never_called);
    attribute_set(first, keyval, ATTRIBUTE_INTEGER, (void *)41);
    assert_int_equal(attribute_copy_all(first, second), ERROR_NONE);
    assert_true(lock_taken);
    assert_int_equal(attribute_delete_all(second), ERROR_NONE);
    assert_true(lock_taken);
    assert_int_equal(deleted, 42);
    attribute_discard_all(first);
    keyval_free(OWNER_WINDOW, keyval);
}

static void a_freed_keyval_lives_as_long_as_its_attributes(void **state) {
    (void)state;
    struct keyval *keyval = integer_keyval(NULL);
    uint32_t number = keyval->object.number;
    attribute_set(first, keyval, ATTRIBUTE_POINTER, NULL);
    keyval_free(OWNER_WINDOW, keyval);
    keyval_free(OWNER_WINDOW, keyval);
    assert_ptr_equal(pool_find(&keyval_pool, number), keyval);
    attribute_delete_all(first);
    assert_null(pool_find(&keyval_pool, number));
}

int main(void) {
    keyval_start();
    lock_enable();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_reads_an_integer_through_a_pointer),
        cmocka_unit_test(callbacks_run_unlocked_with_their_own_flavor),
        cmocka_unit_test(a_freed_keyval_lives_as_long_as_its_attributes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

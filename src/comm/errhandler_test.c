#include "comm/errhandler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void never_called(void) {
    fail();
}

static void a_handler_serves_only_its_kind_and_lives_while_assigned(void **state) {
    (void)state;
    struct errhandler *handler = NULL;
    struct errhandler *slot = NULL;
    errhandler_create(OWNER_WINDOW, never_called, &handler);
    uint32_t number = handler->object.number;
    assert_int_equal(errhandler_assign(&slot, OWNER_COMM, handler), ERROR_ARG);
    assert_null(slot);
    assert_int_equal(errhandler_assign(&slot, OWNER_WINDOW, handler), ERROR_NONE);
    errhandler_release(handler);
    errhandler_assign(&slot, OWNER_WINDOW, handler);
    assert_ptr_equal(pool_find(&errhandler_pool, number), handler);
    errhandler_assign(&slot, OWNER_WINDOW, pool_find(&errhandler_pool, ERRHANDLER_RETURN));
    assert_null(pool_find(&errhandler_pool, number));
}

int main(void) {
    errhandler_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handler_serves_only_its_kind_and_lives_while_assigned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

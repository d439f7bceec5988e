#include "job/adapter.h"

#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

static char root[PATH_MAX];
static struct adapter adapters[ADAPTERS_MAX];

static int make_root(void **state) {
    (void)state;
    strcpy(root, "adapters.XXXXXX");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state) {
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH);
}

static void put(const char *folder, const char *owner, const char *name, const char *text) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/%s/%s/%s", root, folder, owner, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_true(file && fprintf(file, "%s\n", text) > 0 && fclose(file) == 0);
}

struct device {
    const char *name, *driver, *state, *layer, *rate, *node;
};

static void add(struct device device) {
    static const char class[] = "class/infiniband";
    put("../dev", "infiniband", "uverbs0", "");
    if (device.driver)
        put(class, device.name, "device/uevent", device.driver);
    put(class, device.name, "device/numa_node", device.node ? device.node : "-1");
    put(class, device.name, "ports/1/state", device.state);
    put(class, device.name, "ports/1/link_layer", device.layer);
    put(class, device.name, "ports/1/rate", device.rate);
}

#define MELLANOX "DRIVER=mlx5_core\nPCI_CLASS=20700"
#define ACTIVE "4: ACTIVE"
#define HDR "200 Gb/sec (4X HDR)"

static void assert_best(int count, enum fabric fabric, const char *first) {
    assert_int_equal(adapters_list(root, adapters), count);
    assert_int_equal(adapters->fabric, fabric);
    assert_string_equal(adapters->name, first);
}

static void dead_ports_and_software_do_not_count(void **state) {
    (void)state;
    assert_int_equal(adapters_list(root, adapters), 0);
    add((struct device){"mlx5_0", MELLANOX, "1: DOWN", "InfiniBand", HDR, NULL});
    add((struct device){"mlx5_1", MELLANOX, "2: INIT", "InfiniBand", HDR, NULL});
    add((struct device){"rxe0", NULL, ACTIVE, "Ethernet", "10 Gb/sec (1X QDR)", NULL});
    assert_int_equal(adapters_list(root, adapters), 0);
}

static void the_best_fabric_at_its_best_rate_wins(void **state) {
    (void)state;
    add((struct device){"mlx5_3", MELLANOX, ACTIVE, "Ethernet", "400 Gb/sec (4X NDR)", NULL});
    assert_best(1, FABRIC_ROCE, "mlx5_3");
    add((struct device){"hfi1_0", "DRIVER=hfi1", ACTIVE, "InfiniBand", "100 Gb/sec", NULL});
    assert_best(1, FABRIC_OMNI_PATH, "hfi1_0");
    add((struct device){"mlx5_0", MELLANOX, ACTIVE, "InfiniBand", "56 Gb/sec (4X FDR)", NULL});
    add((struct device){"mlx5_1", MELLANOX, ACTIVE, "InfiniBand", HDR, NULL});
    add((struct device){"mlx5_2", MELLANOX, ACTIVE, "InfiniBand", HDR, NULL});
    assert_best(2, FABRIC_INFINIBAND, "mlx5_1");
    add((struct device){"rdmap0s6", "DRIVER=efa", ACTIVE, "Unknown", "100 Gb/sec", NULL});
    assert_best(1, FABRIC_EFA, "rdmap0s6");
    put("class/cxi", "cxi0", "device/numa_node", "3");
    assert_best(1, FABRIC_EFA, "rdmap0s6"); /* as in a container that lacks the device */
    put("../dev", ".", "cxi0", "");
    assert_best(1, FABRIC_SLINGSHOT, "cxi0");
    assert_int_equal(adapters->node, 3);
}

static const char *nearest(int node, int turn) {
    adapters_order(root, adapters, adapters_list(root, adapters), node, turn);
    return adapters->name;
}

static void ranks_take_turns_at_their_nearest(void **state) {
    (void)state;
    add((struct device){"mlx5_0", MELLANOX, ACTIVE, "InfiniBand", HDR, "0"});
    add((struct device){"mlx5_1", MELLANOX, ACTIVE, "InfiniBand", HDR, "3"});
    add((struct device){"mlx5_2", MELLANOX, ACTIVE, "InfiniBand", HDR, "3"});
    put("devices/system/node", "node1", "distance", "12 10 32 32");
    put("devices/system/node", "node2", "distance", "32 32 10 12");
    assert_string_equal(nearest(0, 5), "mlx5_0");
    assert_string_equal(nearest(1, 1), "mlx5_0");
    assert_string_equal(nearest(2, 0), "mlx5_1");
    assert_string_equal(nearest(2, 1), "mlx5_2");
    assert_string_equal(nearest(3, 2), "mlx5_1");
    assert_string_equal(nearest(-1, 2), "mlx5_2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(dead_ports_and_software_do_not_count, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(the_best_fabric_at_its_best_rate_wins, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(ranks_take_turns_at_their_nearest, make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

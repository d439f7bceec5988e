/* Ports, sockets and published names connect groups, and fail cleanly when they cannot.
 * Ranks: 2 4 */
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "spanning.h"

static char port[MPI_MAX_PORT_NAME];

static void check_refusal(const char *name, const char *timeout, int class, const char *cause) {
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Info hints;
    MPI_Comm comm;
    check_case("expecting: %s", cause);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "timeout", timeout);
    int error = MPI_Comm_connect(name, hints, 0, MPI_COMM_WORLD, &comm);
    MPI_Error_string(error, text, &length);
    CHECK_ERROR(error, class);
    CHECK(strstr(text, cause) && comm == MPI_COMM_NULL);
    MPI_Info_free(&hints);
}

/* The server passes over a client that gave up earlier, and one with a wrong key. */
static void check_halves(MPI_Comm half, int is_client) {
    char name[MPI_MAX_PORT_NAME + 8];
    MPI_Comm between;
    if (is_client) {
        memcpy(name, port, sizeof port);
        strrchr(name, '/')[-1] = strrchr(name, '/')[-1] == '0' ? '1' : '0';
        CHECK_ERROR(MPI_Comm_connect(name, MPI_INFO_NULL, 0, half, &between), MPI_ERR_PORT);
        snprintf(name, sizeof name, " %s \r\n", port); /* as read from a file */
        CHECK_ERROR(MPI_Comm_connect(name, MPI_INFO_NULL, 0, half, &between), MPI_SUCCESS);
    } else {
        CHECK_ERROR(MPI_Comm_accept(port, MPI_INFO_NULL, 0, half, &between), MPI_SUCCESS);
    }
    spanning_check(between, is_client);
    MPI_Comm_disconnect(&between);
}

static void check_names(void) {
    char found[MPI_MAX_PORT_NAME] = "";
    const char *service = port; /* unlike that of any other run */
    CHECK_ERROR(MPI_Lookup_name(service, MPI_INFO_NULL, found), MPI_ERR_NAME);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        CHECK_ERROR(MPI_Publish_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
        CHECK_ERROR(MPI_Publish_name(service, MPI_INFO_NULL, port), MPI_ERR_SERVICE);
        CHECK_ERROR(MPI_Unpublish_name(service, MPI_INFO_NULL, "other"), MPI_ERR_SERVICE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Lookup_name(service, MPI_INFO_NULL, found);
    CHECK_TEXT(found, port);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        CHECK_ERROR(MPI_Unpublish_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Lookup_name(service, MPI_INFO_NULL, found), MPI_ERR_NAME);
    CHECK_ERROR(MPI_Unpublish_name(service, MPI_INFO_NULL, port), MPI_ERR_SERVICE);
}

/* Between ranks 0 and 1. The socket is the program's again afterwards. */
static void check_join(void) {
    struct sockaddr_un address = {AF_UNIX, "joining"};
    int own = socket(AF_UNIX, SOCK_STREAM, 0), other = -1;
    MPI_Comm between;
    if (world_rank == 0)
        CHECK(!bind(own, (struct sockaddr *)&address, sizeof address) && !listen(own, 1));
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank > 1)
        return;
    CHECK(world_rank == 0 || !connect(own, (struct sockaddr *)&address, sizeof address));
    int fd = world_rank == 0 ? accept(own, NULL, NULL) : own;
    MPI_Comm_join(fd, &between);
    CHECK(write(fd, &world_rank, sizeof other) > 0 && read(fd, &other, sizeof other) > 0);
    CHECK_EQUAL(other, !world_rank);
    spanning_check(between, world_rank);
    MPI_Comm_free(&between);
    CHECK_ERROR(MPI_Comm_join(-1, &between), MPI_ERR_ARG);
}

int main(void) {
    MPI_Comm half, world = MPI_COMM_WORLD;
    check_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (world_rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    check_refusal("somewhere:27", "1", MPI_ERR_PORT, "is not the name of a port");
    check_refusal(port, "soon", MPI_ERR_INFO_VALUE, "timeout is");
    check_refusal(port, "0.05", MPI_ERR_PORT, "in time");
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half);
    check_halves(half, world_rank % 2);
    check_names();
    check_join();
    if (world_rank == 0)
        MPI_Close_port(port);
    check_refusal(port, "0", MPI_ERR_PORT, "is closed");
    CHECK_ERROR(MPI_Close_port(port), MPI_ERR_PORT);
    CHECK_ERROR(MPI_Comm_disconnect(&world), MPI_ERR_COMM);
    MPI_Comm_disconnect(&half);
    return check_finish();
}

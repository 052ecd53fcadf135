#include "harness/util/temporary_directories.h"

#include "harness/util/files.h"
#include "harness/util/process.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A request is an absolute path. It registers the directory if a descriptor comes with it, and otherwise
 * unregisters it. The sender opens the descriptor, since the path may change before the request is read. */
typedef struct {
    char path[PATH_MAX];
    struct iovec payload;
    struct msghdr header;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} CleanupRequest;

typedef struct {
    char *path;
    int descriptor; /* keeps the inode number from being reused */
} RegisteredDirectory;

static int request_socket = -1;
static pid_t cleanup_pid;

static bool is_at_registered_path(const RegisteredDirectory *directory) {
    struct stat registered, current;
    return fstat(directory->descriptor, &registered) == 0 && lstat(directory->path, &current) == 0 &&
           current.st_dev == registered.st_dev && current.st_ino == registered.st_ino;
}

/* A resumed run may put its own directory at the path at any time, so this goes by the descriptor. */
static void remove_registered_directory(const RegisteredDirectory *directory) {
    if (!is_at_registered_path(directory) || fchdir(directory->descriptor) != 0)
        return;
    directory_remove(".");
    if (is_at_registered_path(directory))
        rmdir(directory->path);
}

static struct msghdr *initialize_request(CleanupRequest *request, bool has_descriptor) {
    *request = (CleanupRequest){.payload = {request->path, sizeof request->path},
                                .header = {.msg_iov = &request->payload,
                                           .msg_iovlen = 1,
                                           .msg_control = request->control,
                                           .msg_controllen = has_descriptor ? sizeof request->control : 0}};
    return &request->header;
}

[[noreturn]] static void serve_requests(int socket) {
    process_detach("mpimeter-clean", socket);
    VECTOR(RegisteredDirectory) directories = {};
    for (CleanupRequest request; recvmsg(socket, initialize_request(&request, true), 0) == PATH_MAX;) {
        struct cmsghdr *control = CMSG_FIRSTHDR(&request.header);
        if (control) {
            int descriptor;
            memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
            PUSH(&directories, {text_copy(request.path), descriptor});
            continue;
        }
        EACH (directory, &directories)
            if (text_equals(directory->path, request.path)) {
                close(directory->descriptor);
                free(directory->path);
                *directory = directories.items[--directories.count];
                break;
            }
    }
    EACH (directory, &directories)
        remove_registered_directory(directory);
    _exit(0);
}

static void stop_cleanup_process(void) {
    close(request_socket);
    waitpid(cleanup_pid, nullptr, 0);
}

static bool start_cleanup_process(void) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    cleanup_pid = fork();
    if (cleanup_pid == 0) {
        close(sockets[1]);
        serve_requests(sockets[0]);
    }
    close(sockets[0]);
    if (cleanup_pid < 0) {
        close(sockets[1]);
        return false;
    }
    request_socket = sockets[1];
    /* The cleanup process waits until every copy of the socket is closed. */
    process_set_watchdog_descriptor(request_socket);
    atexit(stop_cleanup_process);
    return true;
}

/* A failure costs only the cleanup after SIGKILL, so the command continues. */
static void send_request(const char *path, int descriptor) {
    CleanupRequest request;
    struct msghdr *header = initialize_request(&request, descriptor >= 0);
    struct cmsghdr *control = CMSG_FIRSTHDR(header);
    if (control) {
        *control = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    }
    char *absolute = path_make_absolute(path);
    if (snprintf(request.path, sizeof request.path, "%s", absolute) < PATH_MAX && request_socket >= 0)
        sendmsg(request_socket, header, MSG_NOSIGNAL);
    free(absolute);
}

bool temporary_directory_create(char *path_template) {
    if (!mkdtemp(path_template))
        return false;
    temporary_directory_register(path_template);
    return true;
}

void temporary_directory_register(const char *path) {
    if (request_socket < 0 && !start_cleanup_process())
        return;
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return;
    send_request(path, descriptor);
    close(descriptor);
}

void temporary_directory_remove(const char *path) {
    directory_remove(path);
    send_request(path, -1);
}

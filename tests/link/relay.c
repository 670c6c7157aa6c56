#include "tests/link/relay.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

#include "host/base/numbers.h"
#include "host/link/socket.h"

static struct {
    struct sockaddr_un server_address;
    int listener, client, server;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t allowed;
    int *flag;
} relay = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .allowed = SIZE_MAX};

void relay_hold_after(size_t bytes, int *flag) {
    pthread_mutex_lock(&relay.lock);
    relay.allowed = bytes;
    relay.flag = flag;
    pthread_cond_signal(&relay.changed);
    pthread_mutex_unlock(&relay.lock);
}

void relay_go_on(void) { relay_hold_after(SIZE_MAX, NULL); }

static size_t await_allowance(size_t wanted) {
    pthread_mutex_lock(&relay.lock);
    while (relay.allowed == 0) {
        __atomic_store_n(relay.flag, 1, __ATOMIC_SEQ_CST);
        pthread_cond_wait(&relay.changed, &relay.lock);
    }
    size_t granted = kmi_least(wanted, relay.allowed);
    relay.allowed -= granted;
    pthread_mutex_unlock(&relay.lock);
    return granted;
}

static void pass_on(int from, int to) {
    char bytes[1 << 16];
    for (ssize_t count; (count = read(from, bytes, sizeof bytes)) > 0;) {
        for (size_t done = 0, part = 0; done < (size_t)count; done += part) {
            part = from == relay.server ? await_allowance(count - done) : (size_t)count;
            send(to, bytes + done, part, MSG_NOSIGNAL);
        }
    }
    shutdown(to, SHUT_WR);
}

static void *pass_requests_on(void *unused) {
    pass_on(relay.client, relay.server);
    return unused;
}

static void *take_clients(void *unused) {
    while ((relay.client = accept(relay.listener, NULL, NULL)) >= 0) {
        pthread_t thread;
        relay.server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (connect(relay.server, (struct sockaddr *)&relay.server_address, sizeof relay.server_address) ==
            0) {
            pthread_create(&thread, NULL, pass_requests_on, NULL);
            pass_on(relay.server, relay.client);
            pthread_join(thread, NULL);
        }
        close(relay.server);
        close(relay.client);
    }
    return unused;
}

void relay_start(const char *own, const char *server) {
    struct sockaddr_un address;
    cr_assert(kmi_socket_address(own, &address) && kmi_socket_address(server, &relay.server_address));
    relay.listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(relay.listener, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(relay.listener, 1) == 0);
    cr_assert_eq(pthread_create(&relay.thread, NULL, take_clients, NULL), 0);
}

void relay_end(void) {
    relay_go_on();
    shutdown(relay.listener, SHUT_RDWR);
    pthread_join(relay.thread, NULL);
    close(relay.listener);
}

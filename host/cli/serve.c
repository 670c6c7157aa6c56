#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "host/backend/open.h"
#include "host/blackhole/open.h"
#include "host/cli/cli.h"
#include "host/serve/server.h"

static void tell(const char *line) { fprintf(stderr, "komorebi serve: %s\n", line); }

static volatile sig_atomic_t stopping;
static int stop_descriptor;

static void note_stop(int number) {
    int before = errno;
    stopping = number;
    eventfd_write(stop_descriptor, 1); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is one write
    errno = before;
}

/* These arrive as a descriptor, so that the card is closed and the socket removed before the end. They also
 * interrupt the first look at the card, which may itself be served. */
static int catch_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    stop_descriptor = eventfd(0, EFD_CLOEXEC);
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *number; number++) {
        sigaction(*number, &(struct sigaction){.sa_handler = note_stop, .sa_flags = SA_RESTART}, NULL);
        sigaddset(&signals, *number);
    }
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    km_interrupt_on(&stopping);
    return stop_descriptor;
}

static int serve(int count, char **words) {
    static const struct option options[] = {
        {"card", required_argument, NULL, 'c'}, {"listen", required_argument, NULL, 'l'}, {0}};
    kmi_server_t server = {.offer = {NULL, kmi_card_open_promptly, kmi_transport_reset}, .tell = tell};
    const char *place = NULL;
    for (int letter; (letter = kmi_cli_option(count, words, "", options)) != -1;) {
        *(letter == 'c' ? &server.offer.name : &place) = optarg;
    }
    if (optind < count) {
        return kmi_cli_misuse("\"%s\" belongs to no option", words[optind]);
    }
    if (!place) {
        return kmi_cli_misuse("say where to listen");
    }
    server.stop = catch_stop_signals();
    return server.stop < 0 ? kmi_cli_fail_with_errno("cannot catch signals")
                           : kmi_cli_report(kmi_serve(&server, place));
}

KMI_SUBCOMMAND(
        .name = "serve", .arguments = "[--card NAME] --listen unix:PATH | usb:FUNCTIONFS_DIR | stdio",
        .summary = "offer a card to another process or machine",
        .details =
            "Serves one client at a time, until it is interrupted; with stdio, just one. Clients name the\n"
            "card unix:PATH or usb, and are trusted with all of it. To reach another machine:\n"
            "    ssh -N -L /tmp/card:PATH HOST\n",
        .run = serve);

/* `komorebi check-card`: its ladder on sound and on broken cards, and its report. */
#include <json-c/json.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <komorebi/komorebi.h>

#include "host/backend/open.h"
#include "host/base/numbers.h"
#include "host/blackhole/open.h"
#include "host/serve/server.h"
#include "tests/support/scratch.h"

static json_object *report;

static void finish(void) {
    json_object_put(report);
    leave_scratch();
}

TestSuite(check_card, .init = enter_scratch, .fini = finish, .timeout = 300);

/* Leaves the file in `report`. With no PATH there is no compiler either. */
static const char *check(int status, const char *card) {
    const char *said = expect_shell(
        status, kmi_path("PATH=/nowhere \"$KOMOREBI\" check-card %s --report report.json", card).text);
    json_object_put(report);
    report = json_object_from_file("report.json");
    cr_assert_not_null(report, "%s", json_util_get_last_err());
    return said;
}

static const char *at(const char *pointer) {
    json_object *found = NULL;
    return json_pointer_get(report, pointer, &found) == 0 && found ? json_object_get_string(found) : "";
}

static const char *of_rung(size_t index, const char *key) {
    return at(kmi_path("/rungs/%zu/%s", index, key).text);
}

static const struct {
    const char *rung, *options, *saw;
} broken[] = {
    {"bus", "defect=bus", "reads as all ones"},
    {"telemetry", "p100a,untrained-bank=2", "DRAM bank 2 "},
    {"l1", "defect=l1", "at 0x100000 of the L1 of tile (16, 4)"},
    {"dram-noc0", "defect=dram-noc0", "DRAM bank 5, which a tile wrote through NoC 0"},
    {"dram-noc1", "p150,strict,defect=dram-noc1", "DRAM bank 5, which a tile wrote through NoC 1"},
    {"processor", "defect=processor", "no answer from processor B"},
    {"events", "defect=events", "0x00000000 in word 0 of the pinned host memory"},
    {"dma", "defect=dma", "in long runs"},
    {"multicast", "defect=multicast", "tile (15, 11), after a tile's multicast on NoC 0"},
    {"command", "defect=atomics", "0x000001e8 as the sum of the results of 1 core"},
    {"packer", "defect=packer", "from the packer of core 0"},
    {"unpacker", "defect=unpacker", "from the unpacker of core 0"},
    {"vector", "defect=vector", "from the vector unit of core 0"},
    {"matrix", "defect=matrix", "from the matrix unit of core 0"},
    {"recovery", "defect=reset", "after a kernel that fails on purpose"},
    {"all-cores", "p100a,defect=one-tile", "from the packer of core 82"},
};

Test(check_card, each_rung_is_the_first_to_fail_on_some_broken_card) {
    for (size_t failing = 0; failing < KMI_COUNT(broken); failing++) {
        const char *said = check(1, kmi_path("virtual:%s", broken[failing].options).text);
        EXPECT_PHRASES(
            said, broken[failing].saw, of_rung(failing, "expected"),
            kmi_path("failed rung %zu of %zu, %s.", failing + 1, KMI_COUNT(broken), broken[failing].rung)
                .text);
        EXPECT_PHRASES(of_rung(failing, "saw"), broken[failing].saw);
        cr_expect_str_eq(at("/passed"), "false");
        for (size_t index = 0; index < KMI_COUNT(broken); index++) {
            cr_expect_str_eq(of_rung(index, "name"), broken[index].rung);
            cr_expect_str_eq(of_rung(index, "outcome"), index < failing    ? "passed"
                                                        : index == failing ? "failed"
                                                                           : "not run");
        }
    }
}

static void expect_sound(const char *card, const char *phrase) {
    EXPECT_PHRASES(check(0, card), "passed all 16 rungs", phrase);
    cr_expect_str_eq(at("/passed"), "true");
}

Test(check_card, sound_virtual_cards_pass) {
    expect_sound("virtual", "130 cores at 1000 MHz");
    expect_sound("virtual:p150,strict,clock-ramping,marginal-bank=4", "110 cores at 1350 MHz");
    expect_sound("virtual:opaque,engine-mid-product,engine-dirty,firmware=19.7", "130 cores");
    expect_sound("virtual:p100a,firmware=18.4,shuffle=5", "p100a with firmware 18.4.0");
}

Test(check_card, the_simulator_passes) {
    if (!getenv("KOMOREBI_TEST_TTSIM")) {
        cr_skip_test("KOMOREBI_TEST_TTSIM is not set");
    }
    expect_sound("\"ttsim:$KOMOREBI_TEST_TTSIM\"", "130 cores");
    cr_expect_str_eq(at("/card/name"), "ttsim:PATH");
    cr_expect_str_eq(at("/timing/probes/0/modelled"), "");
}

static const char *check_served(int status, const char *card) {
    return expect_shell(
        status, kmi_path("\"$KOMOREBI\" serve --card %s --listen unix:card & trap 'kill $!; wait' EXIT; "
                         "until [ -S card ]; do kill -0 $! || exit 9; sleep 0.02; done; "
                         "\"$KOMOREBI\" check-card unix:card",
                         card)
                    .text);
}

Test(check_card, a_served_card_is_checked_like_any_other) {
    EXPECT_PHRASES(check_served(0, "virtual:p100a,strict"), "passed all 16 rungs", "skipped 10 probes");
    EXPECT_PHRASES(check_served(1, "virtual:defect=matrix"), "failed rung 14 of 16, matrix");
    EXPECT_PHRASES(check_served(1, "virtual:untrained-bank=1"), "failed rung 1 of 16, bus", "DRAM bank 1 ");
}

Test(check_card, predictions_come_from_a_timed_card_of_the_same_kind) {
    static const char *const cards[][2] = {
        {"virtual:timed,p150", "virtual:timed,p150,firmware=19.12,moved-ports"},
        {"virtual:timed,p100a,firmware=18.10", "virtual:timed,p100a,firmware=19.11"},
    };
    for (size_t index = 0; index < KMI_COUNT(cards); index++) {
        EXPECT_PHRASES(check(0, cards[index][0]), "predicted   published", "dram-01", "ran 10 probes");
        cr_expect_str_eq(at("/timing/predicted_by"), cards[index][1]);
        for (int probe = 0; probe < 9; probe++) {
            const char *predicted = at(kmi_path("/timing/probes/%d/predicted", probe).text);
            cr_expect_gt(strtod(predicted, NULL), 0);
            cr_expect_str_eq(at(kmi_path("/timing/probes/%d/modelled", probe).text), predicted);
        }
    }
}

Test(check_card, the_figures_of_a_model_are_never_called_measured) {
    EXPECT_PHRASES(check(0, "virtual"), "nothing below is measured", "this model   predicted");
    cr_expect_str_eq(at("/timing/silicon"), "false");
    expect_shell(1, "grep measured report.json");
    cr_expect_null(strstr(check(0, "virtual --probes none"), "Timing"));
    cr_expect_str_eq(at("/timing"), "");
}

enum { SERIAL = 271828182 };

/* All that tells a model from silicon is its serial number. */
static km_status_t open_in_disguise(kmi_card_t *card, const char *name) {
    km_status_t status = kmi_card_open(card, name);
    return status == KM_OK
               ? kmi_card_write_word(card, KMI_ARC_XY, card->telemetry.addresses[KMI_TAG_BOARD_LOW], SERIAL)
               : status;
}

static void stay_silent(const char *line) { (void)line; }

static void *serve(void *server) {
    kmi_serve(server, "unix:card");
    return NULL;
}

Test(check_card, what_passes_for_silicon_is_measured_and_keeps_its_serial_number_secret) {
    kmi_server_t server = {{"virtual:timed,p150,opaque", open_in_disguise, kmi_transport_reset},
                           eventfd(0, EFD_CLOEXEC),
                           stay_silent};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, serve, &server), 0);
    expect_shell(0, "until [ -S card ]; do sleep 0.02; done");
    EXPECT_PHRASES(check(0, "unix:card --probes sample"), "measured   predicted",
                   "10 predictions are within 10%");
    eventfd_write(server.stop, 1);
    pthread_join(thread, NULL);
    cr_expect_str_eq(at("/timing/silicon"), "true");
    cr_expect_gt(strtod(at("/timing/probes/0/measured"), NULL), 0);
    expect_shell(1, kmi_path("grep -i -e %d -e %x report.json", SERIAL, SERIAL).text);
}

Test(check_card, a_card_that_does_not_start_still_has_its_versions_reported) {
    check(1, "virtual:p150,no-power-cable,firmware=19.8.1");
    EXPECT_PHRASES(of_rung(1, "saw"), "power cable");
    cr_expect_str_eq(at("/card/firmware"), "19.8.1");
    cr_expect_str_eq(at("/card/telemetry/translation"), "0");
    cr_expect_str_eq(at("/komorebi"), KM_VERSION);
}

/* The shell would start a job in the background with Ctrl-C ignored. */
static void end_early(const char *signal, const char *arguments, const char *awaited) {
    expect_shell(0, kmi_path("rm -f report.json; : >said; env --default-signal \"$KOMOREBI\" check-card %s "
                             "--report report.json "
                             ">said & until grep -q '%s' said; do kill -0 $! || exit 9; sleep 0.02; done; "
                             "kill -%s $!; ! wait $! && [ $(ls -A | grep -c report) = 1 ]",
                             arguments, awaited, signal)
                        .text);
    json_object_put(report);
    report = json_object_from_file("report.json");
    cr_expect_str_eq(at("/passed"), "false");
}

Test(check_card, a_check_that_is_ended_leaves_a_report_of_where_it_was) {
    static const char *const signals[] = {"INT", "KILL"};
    for (size_t index = 0; index < KMI_COUNT(signals); index++) {
        end_early(signals[index], "virtual:booting=200", "^telemetry");
        cr_expect_str_eq(of_rung(0, "outcome"), "passed");
        cr_expect_str_eq(of_rung(1, "outcome"), "unfinished");
        cr_expect_str_eq(of_rung(15, "outcome"), "not run");
    }
    end_early("INT", "virtual:p150 --probes all", "^dram-01 .*[a-z]");
    cr_expect_str_eq(at("/card/board"), "p150a");
    cr_expect_str_neq(at("/timing/unfinished"), "");
}

Test(check_card, a_pipe_gets_one_report) {
    EXPECT_PHRASES(expect_shell(0, "\"$KOMOREBI\" check-card virtual:defect=l1 --report /dev/stdout | "
                                   "echo $(grep -c komorebi-card-report) report"),
                   "1 report");
}

Test(check_card, the_report_has_no_personal_details) {
    static const char *const cards[] = {"\"unix:$HOME/Secret folder/card\"",
                                        "' UNIX : Secret folder/card '",
                                        "ttsim:../Secret/lib.so",
                                        "\"ttsim:$HOME/Secret\xE9.so\"",
                                        "/home/Secret/card",
                                        "'Ann folder/card'",
                                        "\"$USER\"",
                                        "\"$MACHINE\""};
    struct utsname host;
    uname(&host);
    setenv("MACHINE", host.nodename, 1);
    setenv("USER", "Secret", 1);
    setenv("HOME", kmi_path("%s/Ann Secret", getcwd((char[PATH_MAX]){0}, PATH_MAX)).text, 1);
    for (size_t index = 0; index < KMI_COUNT(cards); index++) {
        check(1, cards[index]);
        cr_expect_str_eq(of_rung(0, "outcome"), "failed");
        cr_expect_str_neq(of_rung(0, "saw"), "");
        expect_shell(1, "grep -w -F -e Secret -e folder -e Ann -e /tmp -e \"$MACHINE\" report.json");
    }
}

/* All that the stored report has must still be written, under the same name and with the same type. */
static void expect_same_form(json_object *stored, json_object *written, const char *where) {
    cr_assert_eq(json_object_get_type(stored), json_object_get_type(written), "%s has changed", where);
    if (json_object_is_type(stored, json_type_object)) {
        json_object_object_foreach(stored, key, member) {
            expect_same_form(member, json_object_object_get(written, key), key);
        }
    }
    for (size_t index = 0;
         json_object_is_type(stored, json_type_array) && index < json_object_array_length(stored); index++) {
        expect_same_form(json_object_array_get_idx(stored, index), json_object_array_get_idx(written, index),
                         where);
    }
}

Test(check_card, reports_keep_the_form_of_version_1) {
    static const char *const samples[][2] = {{"failed", "virtual:p150,defect=matrix"},
                                             {"passed", "virtual:timed,p150"}};
    for (size_t index = 0; index < KMI_COUNT(samples); index++) {
        json_object *stored = json_object_from_file(
            kmi_path("%s/tests/cli/card-report-1-%s.json", getenv("CHECKOUT"), samples[index][0]).text);
        cr_assert_not_null(stored);
        check(strcmp(samples[index][0], "failed") == 0, samples[index][1]);
        cr_expect_str_eq(at("/version"), "1");
        expect_same_form(stored, report, "the report");
        json_object_put(stored);
    }
}

Test(check_card, misuse_is_named) {
    EXPECT_PHRASES(expect_shell(2, "\"$KOMOREBI\" check-card"), "name one card");
    EXPECT_PHRASES(expect_shell(2, "\"$KOMOREBI\" check-card virtual --probes some"), "all, sample or none");
    EXPECT_PHRASES(expect_shell(2, "\"$KOMOREBI\" check-card ' '"), "name one card");
    EXPECT_PHRASES(expect_shell(2, "\"$KOMOREBI\" check-card virtual report.json"), "name one card");
    EXPECT_PHRASES(expect_shell(2, "\"$KOMOREBI\" check-card virtual --report ''"), "name of a file");
    EXPECT_PHRASES(expect_shell(1, "\"$KOMOREBI\" check-card virtual --report ."), "the report", "folder");
    cr_expect_null(strstr(expect_shell(1, "\"$KOMOREBI\" check-card virtual --report no/r.json"), "bus"));
}

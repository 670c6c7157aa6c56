/* The timed card against what has been published of silicon. With --verbose it prints the manual's table. */
#include <math.h>
#include <string.h>

#include "host/base/numbers.h"
#include "host/blackhole/open.h"
#include "host/probe/probe.h"
#include "tests/support/rig.h"

enum { MOST_PROBES = 256 };

typedef struct {
    const kmi_probe_t *probe;
    double error;
} outcome_t;

typedef struct {
    size_t count;
    double median, worst, share_within_15;
} summary_t;

static int by_value(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static bool is_contended_dram(const kmi_probe_t *probe) { return probe->cores > 1; }

static const char *family_of(const kmi_probe_t *probe) {
    return is_contended_dram(probe) ? "contended dram" : probe->family;
}

/* A NULL family is all of them. */
static summary_t sum_up(const outcome_t *outcomes, const char *family, kmi_probe_bound_t bound,
                        bool set_aside) {
    double errors[MOST_PROBES];
    summary_t summary = {0};
    for (const outcome_t *outcome = outcomes; outcome->probe; outcome++) {
        if (outcome->probe->bound == bound && kmi_probe_is_set_aside(outcome->probe) == set_aside &&
            (!family || strcmp(family, family_of(outcome->probe)) == 0)) {
            errors[summary.count++] = fabs(outcome->error);
            summary.share_within_15 += fabs(outcome->error) <= 0.15;
        }
    }
    if (summary.count > 0) {
        qsort(errors, summary.count, sizeof *errors, by_value);
        summary.median = (errors[(summary.count - 1) / 2] + errors[summary.count / 2]) / 2;
        summary.worst = errors[summary.count - 1];
        summary.share_within_15 /= (double)summary.count;
    }
    return summary;
}

static void print_row(const outcome_t *outcomes, const char *label, const char *family,
                      kmi_probe_bound_t bound) {
    summary_t used = sum_up(outcomes, family, bound, false);
    summary_t aside = sum_up(outcomes, family, bound, true);
    cr_log_info("| %s | %zu | %.1f%% | %.1f%% | %zu | %.1f%% | %.1f%% |", label, used.count,
                100 * used.median, 100 * used.worst, aside.count, 100 * aside.median, 100 * aside.worst);
}

static void print_table(const outcome_t *outcomes) {
    static const char *const families[] = {"riscv", "tensix_issue",  "math",          "unpack",
                                           "sfpu",  "pipeline",      "noc_bandwidth", "multicast",
                                           "dram",  "contended dram"};
    for (size_t index = 0; index < KMI_COUNT(families); index++) {
        print_row(outcomes, families[index], families[index], KMI_HARDWARE_BOUND);
    }
    print_row(outcomes, "all that the hardware bounds", NULL, KMI_HARDWARE_BOUND);
    print_row(outcomes, "lone requests", NULL, KMI_LONE_REQUEST);
    print_row(outcomes, "bound by software", NULL, KMI_SOFTWARE_BOUND);
}

Test(probes, predictions_match_published_measurements) {
    outcome_t outcomes[MOST_PROBES] = {0};
    kmi_card_t card = {0};
    const kmi_probe_t *probe;
    OK(kmi_card_open(&card, KMI_PUBLISHED_CARD));
    for (size_t index = 0; (probe = kmi_probe_at(index)); index++) {
        double predicted = 0;
        cr_assert(kmi_probe_fits(probe, &card.facts));
        OK(kmi_probe_run(&card, probe, &predicted));
        outcomes[index] = (outcome_t){probe, predicted / probe->published - 1};
        cr_log_info("%s-%02u: published %g, predicted %g", probe->family, probe->number, probe->published,
                    predicted);
    }
    kmi_card_close(&card);
    print_table(outcomes);
    for (int set_aside = 0; set_aside <= 1; set_aside++) {
        summary_t all = sum_up(outcomes, NULL, KMI_HARDWARE_BOUND, set_aside);
        cr_expect_geq(all.count, 35);
        cr_expect_leq(all.median, 0.05);
        cr_expect_geq(all.share_within_15, 0.9);
        cr_expect_leq(sum_up(outcomes, "contended dram", KMI_HARDWARE_BOUND, set_aside).worst, 0.2);
        cr_expect_leq(sum_up(outcomes, NULL, KMI_LONE_REQUEST, set_aside).worst, 0.15);
    }
}

Test(probes, those_of_eight_banks_do_not_fit_a_p100a) {
    kmi_card_t card = {0};
    const kmi_probe_t *probe;
    size_t unfit = 0;
    OK(kmi_card_open(&card, "virtual:timed,p100a"));
    for (size_t index = 0; (probe = kmi_probe_at(index)); index++) {
        double figure = 0;
        unfit += !kmi_probe_fits(probe, &card.facts);
        if (probe->target == KMI_TO_ONE_PAGE && probe->count == 1) {
            OK(kmi_probe_run(&card, probe, &figure));
            cr_expect_float_eq(figure / probe->published, 1, 0.5);
        }
    }
    cr_expect_gt(unfit, 0);
    kmi_card_close(&card);
}

/* Dispatch keeps within its limits. Counts and predictions do not depend on the host. */
#include "tests/support/costs.h"
#include "tests/support/rig.h"

Test(dispatch, an_empty_command_takes_few_instructions) {
    command_cost_t alone = cost_of_command(true, 1, 1);
    cr_expect_leq(alone.dispatcher.instructions, MOST_DISPATCHER_INSTRUCTIONS, "%g",
                  alone.dispatcher.instructions);
    cr_expect_leq(alone.core.instructions, MOST_CORE_INSTRUCTIONS, "%g", alone.core.instructions);
    cr_expect_geq(alone.core.instructions, 3 * 10);
}

Test(dispatch, a_change_of_program_takes_few_more) {
    enum { MOST_FOR_EACH_KERNEL = 70 };
    double more =
        cost_of_command(true, 1, 2).core.instructions - cost_of_command(true, 1, 1).core.instructions;
    cr_expect(more > 3 * 10 && more <= 3 * MOST_FOR_EACH_KERNEL, "%g", more);
}

Test(dispatch, a_change_to_a_launch_takes_few_more_and_no_message) {
    enum { MOST_FOR_ONE_KERNEL = 175, MOST_FOR_THREE = 310 };
    cost_t one = cost_of_change_to_launch(false, 1), three = cost_of_change_to_launch(true, 1);
    cr_expect(one.instructions > 10 && one.instructions <= MOST_FOR_ONE_KERNEL, "%g", one.instructions);
    cr_expect(three.instructions > 10 && three.instructions <= MOST_FOR_THREE, "%g", three.instructions);
    /* Either core may be the one that reports the group as done. To gather, this one would send one more for
     * every launch. */
    cr_expect_lt(cost_of_change_to_launch(false, 2).messages, 0.5);
}

Test(dispatch, the_launches_of_a_list_follow_closely) {
    for (uint32_t kernels = 1; kernels <= 2; kernels++) {
        double gap = predicted_launch_gap("virtual:timed,p150", kernels);
        cr_expect(gap > 0.5 && gap <= MOST_LAUNCH_MICROSECONDS, "%g us with %u kernels", gap, kernels);
    }
}

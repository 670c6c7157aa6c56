/* What the executables of a session cost the translator. */
#include "host/schedule/session.h"
#include "host/virtual/counters.h"
#include "tests/support/rig.h"

TestSuite(sharing, .init = enter_scratch, .fini = leave_scratch);

/* Each lies at another place in L1, and so has guards of its own. */
Test(sharing, launched_kernels_have_one_translation_of_the_launcher) {
    static const char source[] = "#include <komorebi/device/loop.h>\nvoid k(int a) { (void)(a + N); }\n";
    km_session_t *session = NULL;
    km_kernel_t *kernel = NULL;
    kmi_card_counters_t counts[2];
    OK(km_session_open("virtual", &session));
    OK(km_kernel_from_string(session, source, "k", &kernel));
    for (uint32_t turn = 0; turn < 2; turn++) {
        OK(km_kernel_constant(kernel, "N", turn));
        OK(KM_LAUNCH(kernel, km_grid_1d(1), 1));
        OK(km_session_sync(session, KM_FOREVER));
        cr_assert(kmi_virtual_count_card(session->card.transport, &counts[turn]));
    }
    km_session_close(session);
    if (counts[0].translations == 0) {
        cr_skip_test("this host has no translator");
    }
    /* The kernel's own, and perhaps a stretch or two that only a change of kernels runs. */
    cr_assert_leq(counts[1].translations - counts[0].translations, 3);
}

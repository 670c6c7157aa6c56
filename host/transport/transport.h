/* The one table behind which every kind of card stands. It speaks of the NoC, and knows nothing of
 * commands or tensors. Any thread may call any entry but close, several at once. Once the card is gone,
 * every entry gives KM_ERROR_CARD_LOST with the reason. */
#ifndef KMI_TRANSPORT_H
#define KMI_TRANSPORT_H

#include <komorebi/host/status.h>

#include "host/base/beacon.h"
#include "host/base/text.h"
#include "host/transport/accounts.h"
#include "host/transport/inspect.h"

typedef struct kmi_transport kmi_transport_t;

enum { KMI_DMA_RUN_BYTES = 64 << 10 }; /* a run that pays for starting a DMA */

typedef struct {
    uint32_t xy, bytes; /* at least one */
    uint64_t address;
    void *to;
} kmi_read_t;

typedef struct {
    void (*close)(kmi_transport_t *transport);

    /* Memory takes any length and alignment, and registers aligned words. `xy` is translated. One thread's
     * accesses take effect in the order it made them, and an aligned word is never torn. */
    km_status_t (*read)(kmi_transport_t *transport, uint32_t xy, uint64_t address, void *to, size_t bytes);
    km_status_t (*write)(kmi_transport_t *transport, uint32_t xy, uint64_t address, const void *from,
                         size_t bytes);

    /* Optional, where each read costs a round trip: makes them all, in order, for the price of one. */
    km_status_t (*read_many)(kmi_transport_t *transport, const kmi_read_t *reads, size_t count);

    /* Writes to every Tensix tile between two corners. Never while processors run: docs/silicon-rules.md. */
    km_status_t (*multicast)(kmi_transport_t *transport, uint32_t low_xy, uint32_t high_xy, uint64_t address,
                             const void *from, size_t bytes);

    /* Optional: clears DRAM more cheaply than writing zeros does. */
    km_status_t (*zero)(kmi_transport_t *transport, uint32_t xy, uint64_t address, uint64_t bytes);

    /* Zeroed host memory that the card reaches at `noc_address` on the PCIe tile; it lasts until close. Each
     * write of the card's to it lands an aligned word at a time, in rising order, with release ordering.
     * Only pins of up to 64 KiB advance the beacon, and a served card takes four of those and no other. */
    km_status_t (*pin)(kmi_transport_t *transport, size_t bytes, void **memory, uint64_t *noc_address);

    /* Writes alone need not make a simulated card run. After this it works until it has nothing to do. The
     * caller's thread may do up to some 50 us of that work, so it holds no lock that others wait for. */
    void (*kick)(kmi_transport_t *transport);

    /* Blocks until the beacon differs from `seen` or the moment `until` has come, and may return early.
     * It kicks the card, and the caller's thread may help to run it meanwhile. */
    km_status_t (*wait)(kmi_transport_t *transport, uint32_t seen, uint64_t until);

    /* Optional, both or neither. A running processor is shown between two instructions. */
    km_status_t (*survey)(kmi_transport_t *transport, kmi_survey_t *out);
    km_status_t (*inspect)(kmi_transport_t *transport, uint32_t xy, uint32_t processor,
                           kmi_processor_view_t *out);

    /* Optional: how many nanoseconds in all a debugger has held the card, which deadlines do not count. */
    uint64_t (*paused_time)(kmi_transport_t *transport);

    /* Optional, all three or none. They give a tile's counts since the open; those of the latest closed
     * account of that number, or false if it is not remembered; and the cycles during which any account was
     * open. */
    void (*count_tile)(kmi_transport_t *transport, uint32_t xy, kmi_counts_t *out);
    bool (*count_account)(kmi_transport_t *transport, uint32_t number, kmi_counts_t *out);
    uint64_t (*busy_cycles)(kmi_transport_t *transport);

    /* Optional, both or neither. The first makes a timed card explain each account that is opened from now
     * on, and gives its limits; it is KM_ERROR_ARGUMENT on a card that is not timed. The second gives the
     * explanation of the account that closed earliest, which the caller frees, or NULL if none is left. */
    km_status_t (*start_explaining)(kmi_transport_t *transport, kmi_card_limits_t *out);
    kmi_explanation_t *(*take_explanation)(kmi_transport_t *transport);

    /* Optional, where a driver or a server rules the card's power: takes KMI_POWER_ flags. */
    km_status_t (*set_power)(kmi_transport_t *transport, uint32_t flags);

    /* Optional, where `write` and `zero` never wait but keep what a silent server does not take: blocks until
     * it has taken all that. Whoever writes much calls it now and then, with no lock held. Like `read`, it
     * follows silence.h. */
    km_status_t (*drain)(kmi_transport_t *transport);

    /* Optional, for a card that is about to be closed: a silent server is given up on soon. */
    void (*hurry)(kmi_transport_t *transport);

    /* Optional: a word that the driver writes if this process dies. An `xy` of 0 withdraws it. */
    km_status_t (*set_last_write)(kmi_transport_t *transport, uint32_t xy, uint64_t address, uint32_t value);
} kmi_transport_table_t;

/* The first member of each transport's own state. */
struct kmi_transport {
    const kmi_transport_table_t *table;
    /* Advances when the card has written to pinned memory, when a processor has trapped, and when the card
     * is lost. The layers above advance it too, to wake their own waiters. */
    kmi_beacon_t *beacon;
    double default_deadline;
    /* The length of a read and of a write that pays for what one access costs; 0 where it costs nothing. */
    uint32_t read_run_bytes, write_run_bytes;
    bool is_remote; /* another process serves it: that works beside this one, and may fall silent */
    bool dram_starts_zeroed;
    _Atomic bool l1_is_zeroed; /* in every tile; only until the host first writes to any */
    bool predicts_time;        /* its clock is a model's, and does not keep step with the host's */
    bool cannot_clean_tiles;   /* it lacks the Tensix soft resets, and some Tensix and NIU registers */
    bool dies_of_wild_access;  /* a load or a store that is wild or misaligned loses the card */
    bool checks_memory; /* it follows firmware/memory_hints.h, so kernels are built with checks for it */
    bool wants_dma;     /* `read` and `write` are slow for long runs */
    bool lacks_driver;  /* nobody else tells the board's firmware that a host has come or gone */
    char *name;         /* in its usual spelling; kmi_transport_open sets it */
};

#endif

/*
 * The facts about the driver. Files are read first, and the probe then runs unless they show that
 * it cannot succeed. diagnose/verdict.h judges the facts, and is how a report is usually got.
 */
#pragma once

#include "driver/boot/choice.h"
#include "driver/gpus.h"
#include "driver/library.h"
#include "driver/log.h"
#include "driver/module.h"
#include "driver/nodes.h"
#include "driver/outcome.h"
#include "driver/pci.h"

enum driver_state {
    DRIVER_OK,
    DRIVER_NO_GPU,
    DRIVER_NO_MODULE,
    DRIVER_NO_LIBRARY,
    DRIVER_BAD_LIBRARY,
    DRIVER_STUB_LIBRARY,
    DRIVER_VERSION_MISMATCH,
    DRIVER_NO_DEVICE,
    DRIVER_NO_ACCESS,
    DRIVER_INIT_FAILED,
    DRIVER_PROBE_CRASHED,
    DRIVER_PROBE_TIMEOUT,
    DRIVER_NOT_PROBED,
    DRIVER_STATE_COUNT,
};

enum driver_flags {
    DRIVER_NO_DISK = 1 << 15,  /* Leave the boot loader and the modules on disk unread. */
    DRIVER_NO_WAKE = 1 << 0,   /* Let a sleeping GPU sleep. subject->by_timer implies it. */
    DRIVER_NO_PROBE = 1 << 1,  /* Files alone. */
    DRIVER_WITH_NVML = 1 << 2, /* Ask NVML for a caller too: for brands and MIG instances. */
    DRIVER_LAUNCH = 1 << 3,    /* Have a caller's probe go on to run a kernel; see probe/tasks.h. */
    DRIVER_LIST_ONLY = 1 << 4, /* Spare cuInit where NVML can list a caller's GPUs: not_probed. */
    DRIVER_NO_GPU_FILES = 1 << 5, /* Leave the GPUs' files in /proc, which can hang. */
    DRIVER_WITH_LOG = 1 << 6,     /* Read the kernel's log. The daemon always tries to. */
};

enum loss {
    LOSS_OFF_BUS,     /* It no longer answers. */
    LOSS_REMOVED,     /* The bus no longer has an entry for it. */
    LOSS_UNBOUND,     /* The module has taken other GPUs, and not this one. */
    LOSS_NOT_STARTED, /* The module holds it, and neither NVML nor CUDA lists it. */
    LOSS_NOT_IN_CUDA, /* Only NVML lists it. */
};

struct lost_gpu {
    const char *bus_id;
    enum loss loss;
};

struct driver_report {
    struct subject *subject;
    enum driver_state state; /* Set by driver_settle(). */
    unsigned flags;
    bool of_caller;
    bool pending; /* A probe is wanted, and its outcome has yet to come. */

    /* The best that files and the probe tell together. */
    const char *kernel_version;
    int level;        /* The CUDA version that libcuda serves; see releases.h. */
    struct gpus gpus; /* Usable only if driver_is_usable(). Otherwise what little is known. */

    ARRAY(struct lost_gpu) lost; /* Set by lost.h. */
    struct strings vanished;     /* Bus ids that an earlier probe had and the bus has no more. */

    enum platform platform;
    struct boot_choice boot;
    struct loaded_module module;
    struct disk_modules disk; /* Its paths are in the tree. */
    struct pci_bus bus;
    struct device_nodes nodes;
    struct kernel_log log;
    struct driver_tree tree;
    struct driver_library library;
    struct driver_library nvml;
    enum library_fit fit;

    struct outcome probe;
    const char *probe_key; /* These two are set if the machine's probe was asked for. */
    const cJSON *probe_arguments;
    const struct probe_outcome *launch; /* With DRIVER_LAUNCH: that same run, if there was one. */
    const char *unprobed; /* Why there was no probe where one would have told more, as a clause. */
};

/* The machine's driver, for SCOPE_MACHINE. */
struct driver_report *driver_read_machine(struct subject *subject, unsigned flags);

/* The libcuda that the caller's loader would open, with its variables and rights. */
struct driver_report *driver_read_caller(struct subject *subject, unsigned flags);

/* Gives @report its @state, and reads what only a usable driver may be asked. */
void driver_settle(struct subject *subject, struct driver_report *report, enum driver_state state);

/* Whether the driver works and its GPUs are awake, so that their files in /proc may be read. */
bool driver_may_read_gpus(const struct subject *subject, const struct driver_report *report);

/* The GPUs that NVML lists. For a caller this may take another probe. */
struct gpus driver_ask_nvml(struct subject *subject, const struct driver_report *report);

/* Has the daemon repeat its probe, whose outcome then comes with the next run of a worker. */
void driver_probe_again(struct subject *subject, const struct driver_report *report);

bool driver_has_lost(const struct driver_report *report, const char *bus_id);

/* How many of report->gpus a program can use. */
size_t driver_usable_gpus(const struct driver_report *report);

/* Probes a caller's driver again, to run a kernel on each GPU from the ordinal @first on. */
const struct probe_outcome *driver_launch_from(struct subject *subject,
                                               const struct driver_report *report, int first);

const char *driver_state_name(enum driver_state state);

/* DRIVER_OK or DRIVER_NOT_PROBED. */
bool driver_is_usable(const struct driver_report *report);

/* 1 if a reboot would load another version of the module, 0 if the same, -1 if unknown. */
int driver_reboot_pending(const struct driver_report *report);

/* Whether the module that modprobe would load now fits libcuda, where the loaded one does not. */
bool driver_reload_would_cure(const struct driver_report *report);

/* How many GPUs CUDA listed in the probe; -1 if it did not get that far. */
int driver_probed_gpus(const struct driver_report *report);

/* Whether the probe got as far as cuInit and was told that there is no GPU. */
bool probe_found_no_gpu(const struct driver_report *report);

/* Whether the probe has shown a failure, as opposed to nothing. */
bool probe_failed(const struct driver_report *report);

/* Whether anything but the probe speaks for there being a GPU. */
bool gpu_is_likely(const struct driver_report *report);

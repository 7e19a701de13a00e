/* What is known of each host of a fleet, from whichever source. It lives in the pool. */
#pragma once

#include "client/cli/command.h"
#include "client/fleet/members.h"
#include "common/map.h"

/* Why a host has no current report. Of several reasons, the one listed last is reported. */
enum silence {
    SILENCE_NONE,
    SILENCE_GONE,
    SILENCE_UNREACHABLE,
    SILENCE_DAEMON_DOWN,
    SILENCE_STALE,
    SILENCE_EMPTY,
    SILENCE_INVALID,
    SILENCE_COUNT,
};

struct silence_words {
    const char *id;
    const char *text;
};

extern const struct silence_words silence_words[SILENCE_COUNT];

struct gpu_kind {
    const char *capability;
    const char *brand;
    const char *name;
};

struct lost_gpu {
    const char *bus_id;
    const char *reason;
};

/* An Xid that calls for a reset, a reboot or service. */
struct open_xid {
    const char *bus_id;
    int number;
    const char *need;
};

/* The verdicts on the next boot. Of several, the one listed last is reported. */
enum boot_verdict {
    BOOT_NO_FAULT,
    BOOT_UNKNOWN,
    BOOT_AT_RISK,
    BOOT_FAILS,
    BOOT_VERDICT_COUNT,
};

extern const char *const boot_verdict_names[BOOT_VERDICT_COUNT];

struct boot_report {
    enum boot_verdict verdict;
    const char *cause;
    const char *kernel;
};

/* A field that is unknown is NULL or zero. */
struct host {
    const char *name;
    bool reports; /* Prometheus has its versions. */
    enum silence silence;
    const char *flaw;  /* Why its answer is invalid. */
    const char *state; /* May be NULL if it is ok or not_probed. */
    const char *cause;
    const char *kernel_version;
    const char *library_version;
    const char *cuda_version;
    const char *processor; /* Such as "x86_64". */
    bool is_jetson;
    ARRAY(struct gpu_kind) gpu_kinds; /* Of its usable GPUs. */
    const char *next_version;         /* Of the module that a reboot would load. */
    struct boot_report next_boot;
    ARRAY(struct lost_gpu) lost_gpus; /* In the order of their bus ids. */
    ARRAY(struct open_xid) xids;      /* Likewise. */
    int unusable_gpus;
    int set_aside_gpus;
    bool reboot_pending;
    struct strings lines; /* What it printed. Valid only while a transcript is read. */
};

struct skipped_file {
    const char *path;
    const char *flaw;
};

/* What the source did not give. With any gap, a summary is no all-clear. */
struct gaps {
    ARRAY(struct skipped_file) skipped;
    bool partial;            /* The server answered from only a part of its data. */
    struct strings warnings; /* What it said of that. */
};

struct hosts {
    ARRAY(struct host *) all;
    struct map by_name;
    struct gaps gaps;
};

/* Returns the host @name, which is added if it is new. */
struct host *hosts_get(struct hosts *hosts, const char *name);

bool state_is_usable(const char *state);

/* Whether the state of @host is a fault. Having no GPU is none, unless the GPUs are gone. */
bool host_state_is_broken(const struct host *host);

/*
 * A @description is an object of a saved answer, or the labels of a series, which have the same
 * names. A host may be scraped twice, so any fact may come again.
 */
void host_add_gpu(struct host *host, struct span description);
void host_add_lost_gpu(struct host *host, struct span description);
void host_add_xid(struct host *host, struct span description);
void host_add_next_boot(struct host *host, struct span description);

/* The first release gave no verdict, and only told that the newest @kernel has no module. */
void host_add_kernel_without_module(struct host *host, const char *kernel);

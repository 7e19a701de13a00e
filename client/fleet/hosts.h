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
    ARRAY(struct gpu_kind) gpu_kinds; /* Of its usable GPUs. */
    const char *next_version;         /* Of the module that a reboot would load. */
    int unusable_gpus;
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

/* Notes a GPU of @host, from a device of its answer or the labels of its cudaq_gpu_info. */
void host_add_gpu(struct host *host, struct span description);

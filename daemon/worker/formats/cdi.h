/*
 * A spec of the Container Device Interface, any vendor's, in JSON or YAML.
 *
 * It is judged as the runtimes' common library judges it, which drops a whole file for one flaw.
 */
#pragma once

#include "common/str.h"
#include "proto/json.h"

#define CDI_SIZE_MAX (8 * 1024 * 1024)

/* Something to say about one place in a spec. */
struct cdi_remark {
    const char *entry; /* Such as "devices[0].containerEdits.mounts[3]"; "" for the whole. */
    const char *text;
};

/* A use of what CDI has had only since @version. */
struct cdi_feature {
    const char *entry;
    const char *name;
    const char *version;
};

enum cdi_use {
    CDI_MOUNT,
    CDI_NODE,
    CDI_HOOK,
};

/* A file that the spec expects on the host. */
struct cdi_reference {
    const char *entry;
    enum cdi_use use;
    const char *path;
    int64_t major, minor; /* As recorded for a node. A major of 0 is none. */
    const char *device;   /* The name of the device that has it; NULL if all do. */
};

struct cdi_spec {
    const char *version; /* These two are NULL if missing. */
    const char *kind;
    struct strings devices;
    ARRAY(struct cdi_reference) references;
    ARRAY(struct cdi_feature) features;
    ARRAY(struct cdi_remark) flaws;
};

/* Reads as much as it can, whatever the flaws. */
struct cdi_spec cdi_parse(struct span text);

/* Whether @kind is a valid "vendor/class" in a spec of @version. */
bool cdi_is_kind(const char *kind, const char *version);

bool cdi_is_device_name(const char *name);

/*
 * The checks of a preflight. Each looks at one kind of requirement and adds to a list, whatever the
 * others found, so that one run names all that is unmet.
 */
#pragma once

#include "driver/report.h"
#include "formats/require.h"

enum check_status {
    CHECK_PASS,
    CHECK_WARNING,
    CHECK_FAIL,
};

struct check {
    const char *id;      /* The kind of requirement; docs/check.md lists them. */
    const char *subject; /* What was asked for, such as "cudnn>=9" or "GPU 0". */
    enum check_status status;
    const char *message;
    const char *fix;
    const char *path;
};

struct checks {
    struct check *items;
    size_t count;
};

/* Adds @check with the message that @format makes. */
PRINTF(3) void checks_add(struct checks *checks, struct check check, const char *format, ...);

/* Sets "ok" and "checks" in @result. */
void checks_to_json(const struct checks *checks, cJSON *result);

void check_driver(struct checks *checks, const struct driver_report *driver);

/* Whether the driver and each GPU serve code from the toolkit of @level; see releases.h. */
void check_toolkit(struct checks *checks, const struct driver_report *driver, int level);

/* @expression, read from @text, must hold for each GPU. Brands need DRIVER_WITH_NVML. */
void check_require(struct checks *checks, const struct driver_report *driver, const char *text,
                   const struct require_expression *expression);

/* @driver is a caller's, from DRIVER_LAUNCH. */
void check_launch(struct checks *checks, struct call *call, const struct driver_report *driver);

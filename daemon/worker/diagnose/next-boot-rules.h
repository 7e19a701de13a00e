/* The rules for the next boot. Each adds the faults that it finds, and what it cannot tell. */
#pragma once

#include "diagnose/finding.h"

struct forecast {
    struct subject *subject;
    const struct driver_report *report;
    const struct disk_module *module; /* That of the next kernel. */
    const char *version;              /* That of the machine's libraries, or NULL. */
    struct driver_tree tree;          /* The machine's. */
    struct driver_library library;    /* The libcuda that its loader takes. */
    struct findings faults;
    struct strings not_judged;
    bool in_doubt; /* Something that the boot needs for certain is among those. */
};

/* This one applies where the next kernel has no module. */
void forecast_no_module(struct forecast *forecast);

/* These apply where it has one. */
void forecast_library(struct forecast *forecast);
void forecast_index(struct forecast *forecast);
void forecast_version(struct forecast *forecast);
void forecast_generations(struct forecast *forecast);
void forecast_signature(struct forecast *forecast);
void forecast_firmware(struct forecast *forecast);
void forecast_options(struct forecast *forecast);
void forecast_modprobe(struct forecast *forecast);
void forecast_fabric_manager(struct forecast *forecast);
void forecast_initramfs(struct forecast *forecast);

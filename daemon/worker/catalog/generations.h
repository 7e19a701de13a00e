/* The generations of NVIDIA's GPUs, and the driver branches that support each. */
#pragma once

#include <stdbool.h>

/* The rows lie in one array, oldest first, so pointers to them compare by age. */
struct generation {
    const char *name;
    int first_capability, last_capability;
    int first_branch; /* No earlier driver supports any of its GPUs. */
    int last_branch;  /* 0 if it is still supported. The open module supports only those. */
};

/* These return NULL for a GPU that the table does not know. */
const struct generation *generation_of_capability(int capability);

/* @device_id is a PCI device id as sysfs spells it, such as "0x1b80", or NULL. */
const struct generation *generation_of_device(const char *device_id);

/* The name of the file of firmware for that device, from branch 530 on. NULL if it needs none. */
const char *generation_firmware(const char *device_id);

/* Whether that device is the GPU inside a Tegra processor. Those before Thor are on no PCI bus. */
bool device_is_of_tegra(const char *device_id);

/* Whether that device is of an HGX board whose NVSwitches are on no PCI bus: a B200 or a B300. */
bool device_has_hidden_switches(const char *device_id);

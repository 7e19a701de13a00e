/* NVIDIA's devices on the PCI bus. This needs no driver, and wakes no device. */
#pragma once

#include "view/view.h"

/* Why a GPU is not meant for CUDA on this machine. */
enum aside {
    ASIDE_NONE,
    ASIDE_GUESTS,   /* It is kept for virtual machines. */
    ASIDE_FUNCTION, /* It is a virtual function of another GPU. */
    ASIDE_EXCLUDED, /* NVreg_ExcludedGpus or driver_override keeps the module from it. */
    ASIDE_COUNT,
};

struct pci_gpu {
    const char *bus_id;    /* "0000:3b:00.0" */
    const char *device_id; /* "0x2335" */
    const char *driver;    /* "nvidia", "nouveau", "vfio-pci"; NULL if none is bound. */
    bool asleep;           /* Runtime power management has suspended it. */
    bool silent;           /* NVIDIA's module holds it, and it no longer answers on the bus. */
    enum aside aside;
};

struct pci_bus {
    bool visible; /* Sandboxes hide the bus, and then its lack of GPUs means nothing. */
    ARRAY(struct pci_gpu) gpus;
    size_t switches; /* NVSwitches, which need Fabric Manager. */
};

struct pci_bus pci_read(struct view *view);

/* How many GPUs @driver is bound to. NULL counts those that have none. */
size_t pci_count(const struct pci_bus *bus, const char *driver);

size_t pci_count_aside(const struct pci_bus *bus);

/* The GPU at @bus_id, or NULL. */
struct pci_gpu *pci_find(const struct pci_bus *bus, const char *bus_id);

/* The protocol's name for @aside, such as "guests"; NULL for ASIDE_NONE. */
const char *aside_name(enum aside aside);

/* Whether there are GPUs, and drivers other than NVIDIA's hold them all. */
bool pci_all_taken(const struct pci_bus *bus);

bool pci_any_asleep(const struct pci_bus *bus);

/* Spells any of the driver's forms of a bus id as sysfs does. NULL for NULL and for nonsense. */
const char *pci_tidy_id(const char *text);

/* The PCI drivers that keep a device for virtual machines. */
#pragma once

#include <string.h>

#include "common/text.h"

/* @driver may be NULL. */
static inline bool pci_driver_is_for_guests(const char *driver)
{
    return driver && (strstr(driver, "vfio") || text_equal(driver, "pci-stub") ||
                      text_equal(driver, "pciback"));
}

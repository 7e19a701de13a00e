/* Loading the module that is on disk in place of the loaded one, without a reboot. */
#pragma once

#include "advice/fix.h"
#include "driver/holders.h"

/*
 * The driver's own services are stopped and started again. The steps are commands to paste only if
 * nothing else is known or suspected to hold the driver, since they would break such a program.
 */
struct fix advise_reload(const struct subject *subject, const struct holders *holders);

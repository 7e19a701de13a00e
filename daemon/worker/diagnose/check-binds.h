/* Whether plain mounts, as of a CDI spec, are enough to give an image the right driver. */
#pragma once

#include "container/compat.h"
#include "container/image.h"
#include "diagnose/finding.h"

/* A warning of the check that has the name of @id. */
struct finding image_model(enum finding_id id, const char *about, const char *path);

/* The same check, passed. */
struct finding image_model_met(struct finding model);

/* @image has a filled plan, and @compat is what cudaq-runtime would make of its compat library. */
void check_binds(struct findings *findings, const struct image *image, const struct compat *compat);

struct finding compat_model(const struct driver_library *library);

/* The finding on a compat library that is not needed or not allowed; NULL for any other. */
struct finding *compat_unused(const struct compat *compat, int host_level);

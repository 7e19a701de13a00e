/* An image as cudaq-runtime would start it on this machine, with all the GPUs. */
#pragma once

#include "container/fitting.h"
#include "diagnose/offer.h"

struct start {
    struct subject *image;   /* As it is stored. */
    struct subject *subject; /* As the container sees it. It is the image if there is no driver. */
    struct offer *offer;
    const struct fitting *fitting; /* NULL if there is no driver. */
    const char *capabilities_flaw; /* The runtime would refuse the image's variable for this. */
    int level;                     /* The CUDA version that the container is served. */
};

/* @flags are enum driver_flags. */
struct start *start_new(struct subject *image, unsigned flags);

/* The machine's verdict, on a driver that serves the container CUDA of @level. */
struct verdict start_verdict(const struct start *start, int level);

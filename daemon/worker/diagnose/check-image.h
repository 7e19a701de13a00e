/* Whether an image will work on this machine. Nothing in it is run. */
#pragma once

#include "diagnose/start.h"

struct image_check {
    const struct start *start;
    bool by_binds; /* It is to be started with a CDI spec or run flags, not by cudaq-runtime. */
    int level;     /* This stands for the image's own toolkit, unless it is 0. */
    int named;     /* The level of the libraries that were asked for, or 0. It is judged as well. */
};

/* The CUDA version that programs in the image will be served. */
int image_check_served(const struct image_check *check);

/*
 * Judges the start itself: the platform, the variables and the libcuda. Returns false if the image
 * is for another processor, which leaves nothing more to judge.
 */
bool check_image_start(struct findings *findings, const struct image_check *check);

/* Adds that, and holds the image's CUDA against the driver and the GPUs. */
void check_image(struct findings *findings, const struct image_check *check);

/* The params by which a question is about a container: "image", "image_env" and "pid". */
#pragma once

#include "diagnose/start.h"
#include "methods/call.h"
#include "subject/image/layers.h"

/* clang-format off */
#define CONTAINER_PARAMS {"image", PARAM_STRING}, {"image_env", PARAM_STRINGS}, {"pid", PARAM_INTEGER}
/* clang-format on */

bool call_names_image(const struct call *call);

/* The image as it is stored. Returns NULL after call_fail(). */
struct subject *call_image(struct call *call, enum keeping keeping);

/*
 * The caller, the running process, or the image as it would be started. Sets *@start, unless that
 * is NULL, for an image; the GPU is asked only then. Returns NULL after call_fail().
 */
struct subject *call_subject(struct call *call, const struct start **start);

/* Adds "image": what the image of @start needs of any machine. */
void image_to_json(cJSON *result, const struct start *start);

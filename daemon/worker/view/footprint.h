/*
 * A footprint: the inotify watches and entry names that an answer depends on. Each directory comes
 * with its path, by which the daemon tells whether a mount covers one of those entries.
 *
 * The inotify instance is the daemon's. Each watch is added before the view looks, so a change is
 * either seen by the worker or reported to the daemon. All functions accept a NULL footprint.
 */
#pragma once

#include <cJSON.h>
#include <sys/types.h>

struct footprint;
struct watch;

/* With a negative @inotify_fd nothing can be watched. */
struct footprint *footprint_new(int inotify_fd);

/*
 * Watches the directory @dir_fd or, given a @name, that file in it. @device is its file system.
 * Returns NULL where there is nothing more to record.
 */
struct watch *footprint_watch(struct footprint *footprint, int dir_fd, const char *name,
                              dev_t device);

/* Notes that the entry @name was consulted, or all entries if it is NULL. Accepts a NULL @watch. */
void watch_add_name(struct watch *watch, const char *name);

/* Notes that the answer rests on something that may change unseen, such as an I/O error. */
void footprint_spoil(struct footprint *footprint);

/* Returns the "footprint" of a worker's reply; see proto/job.h. */
cJSON *footprint_to_json(const struct footprint *footprint);

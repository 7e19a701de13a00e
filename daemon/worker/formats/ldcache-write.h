/* Writes an ld.so.cache in the new form, which every glibc since 2.2 reads. */
#pragma once

#include "common/pool.h"
#include "formats/ldcache.h"

ARRAY_STRUCT(ldcache_entries, struct ldcache_entry);

/*
 * Appends a cache of @entries to the empty @out. Those of one name keep their order, which is the
 * loader's order of preference. Returns 0, -EFBIG past LDCACHE_SIZE_MAX, or -ENOMEM.
 */
int ldcache_write(struct buffer *out, struct ldcache_entries entries);

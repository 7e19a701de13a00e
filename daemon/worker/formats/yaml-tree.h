/* YAML, read into the tree that JSON of the same meaning would give. */
#pragma once

#include "proto/json.h"

/*
 * Reads the first document of @text. Scalars other than null become strings: only a schema can tell
 * the name 0 from the number. Returns a tree in the pool, or NULL and sets *@why.
 */
cJSON *yaml_tree_parse(struct span text, const char **why);

/* Whether the string @value was written without quotes, and so may stand for a number. */
bool yaml_is_plain(const cJSON *value);

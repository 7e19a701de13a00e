/*
 * What a container asks for by its NVIDIA_* variables, read as NVIDIA's toolkit reads them.
 * @variables is always an object of strings.
 */
#pragma once

#include "container/plan.h"

#define DEVICES_VARIABLE "NVIDIA_VISIBLE_DEVICES"
#define CAPABILITIES_VARIABLE "NVIDIA_DRIVER_CAPABILITIES"

/* The items of a list with commas, trimmed and without the empty ones. */
struct strings demand_words(const char *list);

/* The devices that NVIDIA_VISIBLE_DEVICES names, as demand_settle() leaves them. */
struct strings demand_devices(const cJSON *variables);

/* Nothing if @words has "void"; else only the first "all" or "none", if it has one. */
struct strings demand_settle(struct strings words);

/* Sets *@set to a set of enum capability. Returns NULL, or what is wrong with the variable. */
const char *demand_capabilities(const cJSON *variables, unsigned *set);

/* The expressions that must all hold; see formats/require.h. */
struct strings demand_requirements(const cJSON *variables);

/*
 * The nodes for InfiniBand, NVSwitch and their like that variables ask for, where the machine of
 * @plan has them. @channels are those of IMEX. Returns NULL, or why they cannot be given.
 */
const char *demand_nodes(const struct plan *plan, const cJSON *variables, struct strings channels,
                         struct node_grants *nodes);

/* The first variable that asks for the right to manage or watch MIG, or NULL. */
const char *demand_mig_right(const cJSON *variables);

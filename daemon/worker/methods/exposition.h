/* Writes Prometheus' text format. */
#pragma once

#include "common/str.h"

/* A text in Prometheus' format, whose series are all gauges. */
struct exposition {
    struct buffer text;
    const char *name; /* Of the present family. */
    const char *help; /* Until that family's first sample. */
};

/* A NULL value is unknown, and is written as "", which Prometheus reads as no label. */
struct metric_label {
    const char *name;
    const char *value;
};

#define METRIC_LABELS(...) ((const struct metric_label[]){__VA_ARGS__, {0}})

/* Begins the family cudaq_@name. It is left out unless it gets a sample. */
void exposition_family(struct exposition *out, const char *name, const char *help);

/* Adds a sample, unless @value is negative, which stands for unknown. @labels may be NULL. */
void exposition_sample(struct exposition *out, const struct metric_label *labels, int64_t value);

/* A family of one sample without labels. */
void exposition_gauge(struct exposition *out, const char *name, const char *help, int64_t value);

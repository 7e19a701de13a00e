#include "catalog/generations.h"

#include <stdlib.h>

#include "common/macros.h"

#define RANGES_MAX 5

/*
 * The ranges of PCI device ids are from pci.ids and from the list of GPUs in NVIDIA's open kernel
 * modules. The last branches are from NVIDIA's notes on legacy drivers.
 */
static const struct row {
    struct generation generation;
    struct {
        unsigned first, last;
    } ids[RANGES_MAX];
} rows[] = {
    /* clang-format off */
    {{"Fermi", 20, 21, 0, 390},
     {{0x06c0, 0x06df}, {0x0dc0, 0x0f1f}, {0x1040, 0x109f}, {0x1140, 0x117f}, {0x1200, 0x127f}}},
    {{"Kepler", 30, 37, 0, 470},   {{0x0fc0, 0x103f}, {0x1180, 0x11ff}, {0x1280, 0x130f}}},
    {{"Maxwell", 50, 53, 0, 580},  {{0x1340, 0x143f}, {0x1600, 0x167f}, {0x1740, 0x17ff}}},
    {{"Pascal", 60, 62, 0, 580},   {{0x15c0, 0x15ff}, {0x1720, 0x173f}, {0x1b00, 0x1d7f}}},
    {{"Volta", 70, 72, 0, 580},    {{0x1d80, 0x1dff}}},
    {{"Turing", 75, 75, 410},      {{0x1e00, 0x1fff}, {0x2180, 0x21ff}}},
    {{"Ampere", 80, 88, 450},      {{0x2080, 0x20ff}, {0x2200, 0x22bf}, {0x2400, 0x25ff}}},
    {{"Ada", 89, 89, 520},         {{0x2680, 0x28ff}}},
    {{"Hopper", 90, 90, 520},      {{0x2300, 0x23ff}}},
    {{"Blackwell", 100, 121, 570}, {{0x2900, 0x2fff}, {0x3180, 0x33ff}}},
    /* clang-format on */
};

const struct generation *generation_of_capability(int capability)
{
    for (const struct row *row = rows; row < rows + LENGTH(rows); row++)
        if (capability >= row->generation.first_capability &&
            capability <= row->generation.last_capability)
            return &row->generation;
    return NULL;
}

const struct generation *generation_of_device(const char *device_id)
{
    unsigned long id = device_id ? strtoul(device_id, NULL, 16) : 0;

    for (const struct row *row = rows; id && row < rows + LENGTH(rows); row++)
        for (size_t i = 0; i < RANGES_MAX; i++)
            if (id >= row->ids[i].first && id <= row->ids[i].last)
                return &row->generation;
    return NULL;
}

/* The first chip of Ampere, the GA100, shares the firmware of Turing. */
const char *generation_firmware(const char *device_id)
{
    const struct generation *generation = generation_of_device(device_id);

    if (!generation || generation->last_branch)
        return NULL;
    return strtoul(device_id, NULL, 16) < 0x2200 ? "gsp_tu10x.bin" : "gsp_ga10x.bin";
}

bool device_is_of_tegra(const char *device_id)
{
    unsigned long id = device_id ? strtoul(device_id, NULL, 16) : 0;

    return id == 0x2b00 || id == 0x3400;
}

bool device_has_hidden_switches(const char *device_id)
{
    unsigned long id = device_id ? strtoul(device_id, NULL, 16) : 0;

    return id == 0x2901 || id == 0x3182;
}

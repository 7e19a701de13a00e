#include "driver/pci.h"

#include "common/vfio.h"

#define DEVICES_DIR "/sys/bus/pci/devices"
#define VENDOR_NVIDIA "0x10de"
#define CLASS_DISPLAY "0x03"
#define CLASS_BRIDGE "0x0680"

static const char *bound_driver(struct view *view, const char *dir)
{
    const char *target;

    if (view_read_link(view, path_join(dir, "driver"), &target) == 0)
        return path_name(path_tidy(target));

    ARRAY_FOR_EACH (line, strings_split(view_read_text(view, path_join(dir, "uevent")), "\n"))
        if (text_after(*line, "DRIVER="))
            return text_after(*line, "DRIVER=");
    return NULL;
}

static enum aside why_aside(struct view *view, const char *dir, const char *driver)
{
    const char *override = driver ? NULL : view_read_text(view, path_join(dir, "driver_override"));
    const char *parent;

    if (view_read_link(view, path_join(dir, "physfn"), &parent) == 0)
        return ASIDE_FUNCTION;
    if (pci_driver_is_for_guests(driver ?: override))
        return ASIDE_GUESTS;
    return override && !strings_contain(STRINGS("", "(null)", "nvidia"), override) ? ASIDE_EXCLUDED
                                                                                   : ASIDE_NONE;
}

/*
 * The kernel remembers the other files, but asks the device for this one, and gets all ones if
 * nothing answers. That would wake a GPU which is asleep.
 */
static bool is_silent(struct view *view, const char *dir)
{
    CLEANUP(fd_closep) int fd = view_open(view, path_join(dir, "config"));
    uint32_t ids;

    return fd >= 0 && read(fd, &ids, sizeof(ids)) == sizeof(ids) && ids == UINT32_MAX;
}

static void pci_read_device(struct pci_bus *bus, struct view *view, const char *bus_id)
{
    const char *dir = path_join(DEVICES_DIR, bus_id);

    if (!text_equal(view_read_text(view, path_join(dir, "vendor")), VENDOR_NVIDIA))
        return;

    const char *class = view_read_text(view, path_join(dir, "class"));
    if (class && text_after(class, CLASS_BRIDGE))
        bus->switches++;
    if (!class || !text_after(class, CLASS_DISPLAY))
        return;

    const char *power = view_read_text(view, path_join(dir, "power/runtime_status"));
    struct pci_gpu gpu = {
        .bus_id = bus_id,
        .device_id = view_read_text(view, path_join(dir, "device")),
        .driver = bound_driver(view, dir),
        .asleep = text_equal(power, "suspended") || text_equal(power, "suspending"),
    };

    gpu.aside = why_aside(view, dir, gpu.driver);
    gpu.silent =
        text_equal(gpu.driver, "nvidia") && !gpu.aside && !gpu.asleep && is_silent(view, dir);
    ARRAY_PUSH(bus->gpus, gpu);
}

struct pci_bus pci_read(struct view *view)
{
    struct strings names;

    view_list(view, DEVICES_DIR, "*", &names);

    /* The view sorts as versions, which is not the order of hexadecimal numbers. */
    if (names.count)
        qsort(names.items, names.count, sizeof(*names.items), text_compare_indirect);

    struct pci_bus bus = {.visible = names.count > 0};
    ARRAY_FOR_EACH (name, names)
        pci_read_device(&bus, view, *name);
    return bus;
}

size_t pci_count(const struct pci_bus *bus, const char *driver)
{
    size_t count = 0;

    ARRAY_FOR_EACH (gpu, bus->gpus)
        count += text_equal(gpu->driver, driver);
    return count;
}

size_t pci_count_aside(const struct pci_bus *bus)
{
    size_t count = 0;

    ARRAY_FOR_EACH (gpu, bus->gpus)
        count += gpu->aside != ASIDE_NONE;
    return count;
}

struct pci_gpu *pci_find(const struct pci_bus *bus, const char *bus_id)
{
    ARRAY_FOR_EACH (gpu, bus->gpus)
        if (text_equal(gpu->bus_id, bus_id))
            return gpu;
    return NULL;
}

const char *aside_name(enum aside aside)
{
    static const char *const names[ASIDE_COUNT] = {
        [ASIDE_GUESTS] = "guests",
        [ASIDE_FUNCTION] = "virtual-function",
        [ASIDE_EXCLUDED] = "excluded",
    };

    return names[aside];
}

bool pci_all_taken(const struct pci_bus *bus)
{
    return bus->gpus.count && !pci_count(bus, "nvidia") && !pci_count(bus, NULL);
}

bool pci_any_asleep(const struct pci_bus *bus)
{
    ARRAY_FOR_EACH (gpu, bus->gpus)
        if (gpu->asleep && !gpu->aside)
            return true;
    return false;
}

const char *pci_tidy_id(const char *text)
{
    struct strings parts = strings_split(text, ":.");
    unsigned long numbers[4];

    if (parts.count != LENGTH(numbers))
        return NULL;
    for (size_t i = 0; i < parts.count; i++) {
        size_t size = strspn(parts.items[i], "0123456789abcdefABCDEF");
        if (!size || size > 8 || parts.items[i][size])
            return NULL;
        numbers[i] = strtoul(parts.items[i], NULL, 16);
    }
    return pool_printf("%04lx:%02lx:%02lx.%lx", numbers[0], numbers[1], numbers[2], numbers[3]);
}

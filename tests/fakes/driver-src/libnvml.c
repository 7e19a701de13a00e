/* An NVML with no GPU behind it. */
#include "behaviour.h"

#define GPUS_MAX 16
#define SLOTS 7
#define NOT_FOUND 6
#define GPU_IS_LOST 15

/* A GPU, or a MIG instance in one of its slots. */
static struct device {
    int gpu;
    int slot;
} devices[GPUS_MAX][1 + SLOTS];

struct pci {
    char legacy_id[16];
    unsigned numbers[5];
    char id[32];
};

struct process {
    unsigned pid;
    unsigned long long memory;
    unsigned instances[2];
};

static const char *property(const struct device *device, const char *name)
{
    char format[64];

    snprintf(format, sizeof(format), device->slot < 0 ? "%%d.%s" : "%%d.%%d.%s", name);
    return setting(format, device->gpu, device->slot);
}

static int tell(unsigned *value, const struct device *device, const char *name)
{
    *value = strtoul(property(device, name), NULL, 10);
    return 0;
}

static struct device *handle(int gpu, int slot)
{
    devices[gpu][1 + slot] = (struct device){gpu, slot};
    return &devices[gpu][1 + slot];
}

int nvmlInit_v2(void)
{
    return act(__func__);
}

int nvmlShutdown(void)
{
    return act(__func__);
}

int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    snprintf(version, size, "%s", setting("version", 0, 0));
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = number("gpus", 0, 0);
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct device **device)
{
    *device = handle((int)index, -1);
    return number("%d.lost", (int)index, 0) ? GPU_IS_LOST : 0;
}

int nvmlDeviceGetUUID(struct device *device, char *uuid, unsigned size)
{
    snprintf(uuid, size, "%s", property(device, "uuid"));
    return 0;
}

int nvmlDeviceGetName(struct device *device, char *name, unsigned size)
{
    snprintf(name, size, "%s", property(device, "name"));
    return 0;
}

int nvmlDeviceGetMinorNumber(struct device *device, unsigned *minor)
{
    return tell(minor, device, "minor");
}

int nvmlDeviceGetPciInfo_v3(struct device *device, struct pci *pci)
{
    snprintf(pci->id, sizeof(pci->id), "0000%.20s", property(device, "bus_id"));
    return 0;
}

int nvmlDeviceGetCudaComputeCapability(struct device *device, unsigned *major, unsigned *minor)
{
    tell(major, device, "major");
    return tell(minor, device, "revision");
}

int nvmlDeviceGetMemoryInfo(struct device *device, unsigned long long *memory)
{
    memory[0] = strtoull(property(device, "memory"), NULL, 10);
    memory[2] = strtoull(property(device, "used"), NULL, 10);
    memory[1] = memory[0] - memory[2];
    return 0;
}

int nvmlDeviceGetComputeMode(struct device *device, unsigned *mode)
{
    return tell(mode, device, "mode");
}

/* The property @name holds a pid and its bytes for each process. */
static int tell_processes(const struct device *device, const char *name, unsigned *count,
                          struct process *processes)
{
    char *rest = (char *)property(device, name);

    for (*count = 0; *rest; ++*count) {
        processes[*count].pid = strtoul(rest, &rest, 10);
        processes[*count].memory = strtoull(rest, &rest, 10);
    }
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(struct device *device, unsigned *count,
                                            struct process *processes)
{
    return tell_processes(device, "computing", count, processes);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(struct device *device, unsigned *count,
                                             struct process *processes)
{
    return tell_processes(device, "drawing", count, processes);
}

int nvmlDeviceGetBrand(struct device *device, unsigned *brand)
{
    return tell(brand, device, "brand");
}

int nvmlDeviceGetMigMode(struct device *device, unsigned *current, unsigned *pending)
{
    tell(pending, device, "mig_on");
    return tell(current, device, "mig_on");
}

int nvmlDeviceGetMaxMigDeviceCount(struct device *device, unsigned *count)
{
    *count = device->slot < 0 ? SLOTS : 0;
    return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(struct device *device, unsigned index,
                                        struct device **instance)
{
    *instance = handle(device->gpu, (int)index);
    return index < number("%d.migs", device->gpu, 0) ? 0 : NOT_FOUND;
}

int nvmlDeviceGetGpuInstanceId(struct device *instance, unsigned *id)
{
    return tell(id, instance, "gi");
}

int nvmlDeviceGetComputeInstanceId(struct device *instance, unsigned *id)
{
    return tell(id, instance, "ci");
}

/* Only NVIDIA's container toolkit calls the rest. */

const char *nvmlErrorString(int code)
{
    return code ? "an error of the fake" : "success";
}

int nvmlSystemGetCudaDriverVersion(int *level)
{
    *level = (int)number("level", 0, 0);
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct device **device)
{
    for (int gpu = 0; gpu < number("gpus", 0, 0); gpu++)
        if (strcmp(property(*device = handle(gpu, -1), "uuid"), uuid) == 0)
            return 0;
    return NOT_FOUND;
}

int nvmlDeviceGetIndex(struct device *device, unsigned *index)
{
    *index = (unsigned)device->gpu;
    return 0;
}

int nvmlDeviceIsMigDeviceHandle(struct device *device, unsigned *is_instance)
{
    *is_instance = device->slot >= 0;
    return 0;
}

int nvmlDeviceGetPciInfo(struct device *device, struct pci *pci)
{
    char *rest = (char *)property(device, "bus_id");

    for (int i = 0; i < 3; i++, rest++)
        pci->numbers[i] = strtoul(rest, &rest, 16);
    return 0;
}

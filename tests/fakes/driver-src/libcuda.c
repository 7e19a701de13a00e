/*
 * A libcuda with no GPU behind it. A device's handle is its place in the list that
 * driver.py gave.
 */
#include <stdint.h>
#include <sys/resource.h>

#include "behaviour.h"

#define GPUS_MAX 16

/* A forward-compatibility note. driver.py fills in its owner and body where one is wanted. */
__attribute__((used, section(".note.cuda.fwd_compatibility"), aligned(4))) static const struct {
    uint32_t owner_size, body_size, type;
    char owner[20];
    char body[256];
} note = {19, 256, 1, "NOBODY Corporation", "@NOTE@"};

static int visible[GPUS_MAX];
static int visible_count;
static int current;
static int sticky_error;
static uint32_t memory[1024];

static int find_gpu(const char *word)
{
    for (int i = 0; i < number("gpus", 0, 0); i++) {
        char ordinal[16];

        snprintf(ordinal, sizeof(ordinal), "%d", i);
        if (strcmp(word, ordinal) == 0 ||
            (strlen(word) > 4 && strncmp(setting("%d.uuid", i, 0), word, strlen(word)) == 0))
            return i;
    }
    return -1;
}

static void choose_visible(void)
{
    const char *variable = getenv("CUDA_VISIBLE_DEVICES");
    char words[512];

    snprintf(words, sizeof(words), "%s",
             variable ? variable : "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15");
    visible_count = 0;
    for (char *word = strtok(words, ","); word && visible_count < GPUS_MAX;
         word = strtok(NULL, ",")) {
        int gpu = find_gpu(word);

        if (gpu < 0)
            break;
        if (!number("%d.mig_on", gpu, 0) || number("%d.migs", gpu, 0))
            visible[visible_count++] = gpu;
    }
}

/* Like the real one, it keeps the nodes open. */
static int open_nodes(void)
{
    int opened = 0;

    if (access("/proc/driver/nvidia", F_OK) < 0 || open("/dev/nvidiactl", O_RDWR) < 0)
        return 100;
    for (int i = 0; i < visible_count; i++) {
        char path[32];

        snprintf(path, sizeof(path), "/dev/nvidia%ld", number("%d.minor", visible[i], 0));
        if (open(path, O_RDWR) >= 0)
            visible[opened++] = visible[i];
    }
    visible_count = opened;
    return opened && open("/dev/nvidia-uvm", O_RDWR) < 0 ? 999 : 0;
}

/* The code with which the variables and limits of this process make cuInit fail, or 0. */
static int judge_process(void)
{
    const char *order = getenv("CUDA_DEVICE_ORDER");
    char names[512];
    struct rlimit limit;

    if (order && strcmp(order, "PCI_BUS_ID") != 0 && strcmp(order, "FASTEST_FIRST") != 0)
        return 101;
    snprintf(names, sizeof(names), "%s", setting("upset_by", 0, 0));
    for (char *name = strtok(names, " "); name; name = strtok(NULL, " "))
        if (getenv(name))
            return act("upset");
    for (int resource = 0; getrlimit(resource, &limit) == 0; resource++)
        if (limit.rlim_cur < (rlim_t)number("limit_%d", resource, 0))
            return resource == RLIMIT_AS ? 2 : 304;
    return 0;
}

/* With a "count_file", adds a byte to that. Returns whether it is the first. */
static int count_call(void)
{
    int fd = open(setting("count_file", 0, 0), O_WRONLY | O_CREAT | O_APPEND, 0666);

    return fd >= 0 && write(fd, ".", 1) == 1 && lseek(fd, 0, SEEK_CUR) == 1;
}

int cuInit(unsigned flags)
{
    int refusal = count_call() ? act("first_cuInit") : 0;

    ACT();
    if (refusal || (refusal = judge_process()))
        return refusal;
    choose_visible();

    int code = flags ? 1 : number("opens_nodes", 0, 0) ? open_nodes() : 0;
    return code ? code : visible_count ? 0 : 100;
}

int cuDriverGetVersion(int *version)
{
    ACT();
    *version = (int)number("level", 0, 0);
    return 0;
}

int cuGetErrorName(int error, const char **name)
{
    ACT();
    *name = error == 222 ? "CUDA_ERROR_UNSUPPORTED_PTX_VERSION" : NULL;
    return *name ? 0 : 1;
}

int cuDeviceGetCount(int *count)
{
    ACT();
    *count = visible_count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    ACT();
    *device = visible[ordinal];
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    ACT();
    snprintf(name, size, "%s", setting("%d.name", device, 0));
    return 0;
}

int cuDeviceGetUuid(unsigned char *uuid, int device)
{
    ACT();
    const char *text = setting("%d.uuid", device, 0);
    text += *text == 'G' ? strlen("GPU") : 0;
    for (int i = 0; i < 16; i++, text += 2) {
        text += *text == '-';
        uuid[i] = (unsigned char)strtoul((char[]){text[0], text[1], 0}, NULL, 16);
    }
    return 0;
}

int cuDeviceGetPCIBusId(char *id, int size, int device)
{
    ACT();
    snprintf(id, size, "%s", setting("%d.bus_id", device, 0));
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    ACT();
    *value = (int)number(attribute == 75 ? "%d.major" : "%d.revision", device, 0);
    return attribute == 75 || attribute == 76 ? 0 : 1;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    ACT();
    *bytes = number("%d.memory", device, 0);
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    ACT();
    *context = &current;
    current = device;
    return sticky_error;
}

int cuCtxSetCurrent(void *context)
{
    return context ? 0 : 201;
}

/* With a "ptx_file", keeps what it is given there. */
int cuModuleLoadData(void **module, const char *image)
{
    ACT();
    FILE *file = fopen(setting("ptx_file", 0, 0), "w");
    if (file) {
        fputs(image, file);
        fclose(file);
    }
    *module = (void *)image;
    return 0;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    *function = strstr(module, name);
    return *function ? 0 : 500;
}

int cuMemAlloc_v2(unsigned long long *pointer, size_t size)
{
    ACT();
    *pointer = (uintptr_t)memory;
    return size <= sizeof(memory) ? 0 : 2;
}

/* Does on the processor what the probe's kernel would, unless the GPU's "kernel" says otherwise. */
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra)
{
    char key[32];

    if (!function || grid_x * grid_y * grid_z * block_y * block_z != 1 || shared_bytes || stream ||
        extra)
        return 1;

    snprintf(key, sizeof(key), "%d.kernel", current);
    sticky_error = act(key);
    for (uint32_t i = 0; i < block_x && strcmp(setting(key, 0, 0), "wrong") != 0; i++)
        memory[i] = i * i + *(uint32_t *)arguments[1];
    return 0;
}

int cuCtxSynchronize(void)
{
    return sticky_error;
}

int cuMemcpyDtoH_v2(void *to, unsigned long long from, size_t size)
{
    memcpy(to, memory, size);
    return from == (uintptr_t)memory ? sticky_error : 1;
}

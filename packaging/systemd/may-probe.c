/*
 * cudaq-may-probe: the condition of cudaqd-devices.service.
 *
 * Exits 0 if the configuration lets cudaq touch the GPU. Exits 1 if it does not, and also if it is
 * bad, for then nobody knows what was meant. The daemon, which starts next, names the fault.
 */
#include <errno.h>
#include <fcntl.h>

#include "common/buffer.h"
#include "daemon/config/config.h"

int main(void)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    CLEANUP(fd_closep) int fd = open(CONFIG_FILE, O_RDONLY | O_CLOEXEC);
    int r = fd < 0 ? -errno : buffer_read_all(&text, fd, CONFIG_SIZE_MAX);
    struct config_error error;
    struct config config;

    if (r < 0 && r != -ENOENT)
        return EXIT_FAILURE;
    if (config_init(&config, text.data ?: "", text.size, &error) < 0)
        return EXIT_FAILURE;

    bool allowed = config.probe;
    config_deinit(&config);
    return allowed ? EXIT_SUCCESS : EXIT_FAILURE;
}

#include "formats/kmsg.h"
#include "driver/log.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, size_t size)
{
    CLEANUP(fd_closep) int fd = file_of(text, size);
    struct kmsg_xid xid;

    REQUIRE(lseek(fd, 0, SEEK_SET) == 0);

    struct kernel_log log = kernel_log_parse(fd, &(struct pci_bus){0});

    REQUIRE(log.xids.count <= KERNEL_LOG_XIDS_MAX && log.lines.count <= KERNEL_LOG_LINES_MAX);
    ARRAY_FOR_EACH (bus_id, kernel_log_fallen(&log))
        REQUIRE(pci_tidy_id(*bus_id));
    REQUIRE(!kmsg_parse_xid(text, &xid) || kmsg_is_xid(text));
}

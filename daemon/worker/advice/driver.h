/* Changes to the driver, its module and its device nodes. */
#pragma once

#include "advice/driver-version.h"
#include "driver/links.h"
#include "driver/usage.h"

enum host_need {
    NEED_KERNEL_LOG,
    NEED_BUS_LISTED,
    NEED_GPU_USERS_LISTED,
    NEED_DISK_VERSION_SHOWN,
    NEED_MODULE_LOADED,
    NEED_NODES,
    NEED_UVM_NODE,
    NEED_UVM_RELOADED,
    NEED_HMM_OFF,
    NEED_FABRIC_MANAGER,
    NEED_MPS,
    NEED_LICENCE,
    NEED_WRITABLE_PROC,
};

struct fix advise_host(const struct subject *subject, enum host_need need);

/* The module must be built for @kernel; for NULL, for the running one. */
struct fix advise_module_built(const struct subject *subject, const char *kernel);

/* The module @name, one of a fixed few, must not be loaded at the next boot. */
struct fix advise_module_banned(const struct subject *subject, const char *name);

/* GPU @index must be out of MIG mode, or have instances. */
struct fix advise_mig(const struct subject *subject, int index);

/* The GPU of @usage must admit another program. */
struct fix advise_gpu_available(const struct subject *subject, const struct gpu_usage *usage);

/* The GPUs that @report has lost, or all if it names none, must work again. */
struct fix advise_gpus_back(const struct subject *subject, const struct driver_report *report);

/* @fix, for someone who has been shown the line of the kernel's log that it would have them read.
 */
struct fix advise_beyond_log(const struct subject *subject, struct fix fix);

/* What @xid calls for must be done. */
struct fix advise_after_xid(const struct logged_xid *xid);

/* GPUs that are in confidential-computing mode must be ready for work. */
struct fix advise_confidential_gpus(void);

/* The driver must be installed, as this distribution does it or by a container's runtime. */
struct fix advise_driver(const struct subject *subject, const struct driver_report *report);

/* The files of the installed driver that @library is part of must be as they were shipped. */
struct fix advise_driver_restored(const struct subject *subject, const struct driver_report *report,
                                  const struct driver_library *library);

/* An image's empty file must give way to the driver's library. */
struct fix advise_placeholder_gone(void);

/* The loader of @tree must no longer take @library. */
struct fix advise_library_aside(const struct subject *subject, const struct driver_tree *tree,
                                const struct driver_library *library);

/* Each of @links must lead to its target, also after ldconfig has run. */
struct fix advise_links(const struct subject *subject, struct soname_links links);

/* This process's user must be able to open @node. */
struct fix advise_node_access(const struct subject *subject, const struct device_node *node);

/* The module and the libraries must be installed at one version. */
struct fix advise_one_version(const struct subject *subject, const struct driver_report *report);

/* Under WSL2, the loader must take the libcuda of Windows. */
struct fix advise_windows_driver(const struct subject *subject);

/* The driver must have the library @name, which libcuda opens on demand. */
struct fix advise_companion(const struct subject *subject, const struct driver_report *report,
                            const char *name);

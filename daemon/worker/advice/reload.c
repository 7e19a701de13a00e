#include "advice/reload.h"

#include "advice/command.h"

#define NAMED_HOLDERS_MAX 8

/* These services of NVIDIA's keep no work of a user's. */
static bool is_drivers_service(const struct holder *holder)
{
    struct strings services = STRINGS("nvidia-persistenced.service", "nvidia-fabricmanager.service",
                                      "nvidia-powerd.service", "nvidia-gridd.service",
                                      "nvidia-imex.service", "nvidia-dcgm.service", "dcgm.service",
                                      "nvidia-dcgm-exporter.service", "dcgm-exporter.service");

    return holder->owner.is_system_unit && !holder->owner.container &&
           strings_contain(services, holder->owner.unit);
}

static struct fix advise_way_cleared(const struct holders *holders)
{
    struct strings others = {0};

    ARRAY_FOR_EACH (holder, holders->processes)
        if (!is_drivers_service(holder))
            ARRAY_PUSH(others, pool_printf("%s %d", holder->name ?: "process", holder->pid));
    if (others.count > NAMED_HOLDERS_MAX)
        return fix_manual(
            "Or, without a reboot, end the %zu processes that hold the driver and then reload "
            "the module:",
            others.count);
    if (others.count)
        return fix_manual("Or, without a reboot, end %s and then reload the module:",
                          strings_join(others, ", "));
    return holders->unseen
               ? fix_manual(
                     "Or, without a reboot, make sure that no process that is hidden from this "
                     "user holds the driver, and then reload the module:")
               : NO_FIX;
}

struct fix advise_reload(const struct subject *subject, const struct holders *holders)
{
    struct fix fix = advise_way_cleared(holders);
    struct strings services = {0}, loaded = {0};
    bool is_clear = !fix.count;

    ARRAY_FOR_EACH (holder, holders->processes)
        if (is_drivers_service(holder))
            strings_add(&services, holder->owner.unit);
    ARRAY_PUSH(loaded, "nvidia");
    for (size_t i = holders->modules.count; i-- > 0;)
        ARRAY_PUSH(loaded, holders->modules.items[i]);

    /* Debian installs the modules under other names, and only rmmod goes by the loaded ones. */
    struct strings steps[] = {
        strings_concat(STRINGS("systemctl", "stop"), services),
        strings_concat(strings_concat(STRINGS("rmmod"), holders->modules), STRINGS("nvidia")),
        strings_concat(STRINGS("modprobe", "-a"), loaded),
        strings_concat(STRINGS("systemctl", "start"), services),
    };

    if (is_clear)
        fix = fix_manual("Or, without a reboot, reload the module:");
    for (size_t i = 0; i < LENGTH(steps); i++)
        if (services.count || !text_equal(steps[i].items[0], "systemctl"))
            fix = fix_then(fix, is_clear ? command_new(subject, ON_HOST, steps[i])
                                         : fix_manual("%s", strings_join(steps[i], " ")));
    return fix;
}

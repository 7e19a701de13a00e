/* Time for deadlines and ages, in milliseconds. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <time.h>

#define SECONDS(count) ((int64_t)(count)*1000)
#define CLOCK_NEVER INT64_MAX

static inline int64_t clock_microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t clock_now(void)
{
    return clock_microseconds() / 1000;
}

/* The time left until @deadline, as poll() takes it. */
static inline int clock_until(int64_t deadline)
{
    int64_t left = deadline - clock_now();

    return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

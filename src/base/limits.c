#include "base/limits.h"

#include "base/sizes.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_CPUS = 8192 }; /* the most that Linux can be built for */

/* CLEAVE_SYSTEM_ROOT names a folder that stands in for "/", so that specs can supply the files. */
static FILE *open_system_file(const char *folder, const char *name)
{
    const char *root = getenv("CLEAVE_SYSTEM_ROOT");
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s%s/%s", root ? root : "", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The number at a position (from 0) in a file. "max", -1 and a missing file all mean no limit. */
static double read_limit(const char *folder, const char *name, int position)
{
    char line[64] = "";
    FILE *file = open_system_file(folder, name);
    if (!file)
        return INFINITY;
    char *next = fgets(line, sizeof line, file);
    fclose(file);
    double number = 0;
    for (int k = 0; next && k <= position; k++)
        number = strtod(next, &next);
    return number > 0 ? number : INFINITY;
}

/* The limit that one cgroup sets. Version 1 of cgroups names its files differently from 2. */
typedef double GroupLimit(const char *folder, int version);

static double group_bytes(const char *folder, int version)
{
    return read_limit(folder, version == 1 ? "memory.limit_in_bytes" : "memory.max", 0);
}

static double group_cpus(const char *folder, int version)
{
    double quota = read_limit(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
    if (isinf(quota))
        return quota;
    double period = version == 1 ? read_limit(folder, "cpu.cfs_period_us", 0)
                                 : read_limit(folder, "cpu.max", 1);
    return isinf(period) ? period : quota / period;
}

/* A container may see only the top of the path, so folders that are missing are passed over. */
static double least_up_from(const char *group, const char *controller, GroupLimit *limit_of)
{
    char folder[PATH_MAX];
    int version = controller ? 1 : 2;
    int top = snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s", controller ? controller : ".");
    snprintf(folder + top, sizeof folder - (size_t)top, "%s", group);
    double least = limit_of(folder, version);
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = '\0';
        least = fmin(least, limit_of(folder, version));
    }
    return least;
}

static bool is_listed(const char *name, char *list)
{
    while (list)
        if (strcmp(strsep(&list, ","), name) == 0)
            return true;
    return false;
}

/* Each line of /proc/self/cgroup is "number:controllers:path". Version 2 lists no controllers. */
static double cgroup_limit(const char *controller, GroupLimit *limit_of)
{
    double least = INFINITY;
    FILE *file = open_system_file("/proc/self", "cgroup");
    if (!file)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group && !*controllers)
            least = fmin(least, least_up_from(group, NULL, limit_of));
        else if (group && is_listed(controller, controllers))
            least = fmin(least, least_up_from(group, controller, limit_of));
    }
    fclose(file);
    return least;
}

double cpu_quota(void) { return cgroup_limit("cpu", group_cpus); }

size_t cpu_limit(void)
{
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];
    bool known = sched_getaffinity(0, sizeof allowed, allowed) == 0;
    double cpus = known ? CPU_COUNT_S(sizeof allowed, allowed) : 1;
    return (size_t)fmin(cpus, ceil(cpu_quota()));
}

/* What the process has in common with its neighbours. Unlike this, an rlimit is its own. */
static size_t shared_memory_limit(void)
{
    static atomic_size_t known;
    if (!known) {
        double ram = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
        known = (size_t)fmin(ram, cgroup_limit("memory", group_bytes));
    }
    return known;
}

static size_t resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (size_t)limit.rlim_cur : SIZE_MAX;
}

size_t memory_limit(void)
{
    static atomic_size_t known;
    if (!known)
        known = size_min(shared_memory_limit(),
                         size_min(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)));
    return known;
}

static atomic_size_t sharers = 1;

size_t memory_budget(void) { return size_min(memory_limit(), shared_memory_limit() / sharers); }

size_t memory_share_among(size_t processes) { return atomic_exchange(&sharers, processes); }

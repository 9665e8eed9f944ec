/* What this process may use of the machine. Containers and batch schedulers such as Slurm set their
 * limits through control groups (cgroups), which nest: the tightest of them all applies. */
#ifndef CLEAVE_BASE_LIMITS_H
#define CLEAVE_BASE_LIMITS_H

#include <stddef.h>

/* How many CPUs' worth of time its cgroups allow, which may be infinite. */
double cpu_quota(void);

/* The CPUs that it may run on, or the quota, rounded up, if that is less. */
size_t cpu_limit(void);

/* The most bytes that it could ever get: the least of RAM, its cgroups' limits and its rlimits. */
size_t memory_limit(void);

/* The bytes to plan with when sizing a cache: its share of what it has in common with others. */
size_t memory_budget(void);

/* Says that this many processes, such as a sweep's workers, share the memory. Returns the number
 * that it replaces, which is 1 at first. */
size_t memory_share_among(size_t processes);

#endif

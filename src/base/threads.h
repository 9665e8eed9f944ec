/* How many threads a parallel region gets. Results never depend on the answer. */
#ifndef CLEAVE_BASE_THREADS_H
#define CLEAVE_BASE_THREADS_H

enum { MAX_THREADS = 1024 };

int threads_count(void);
void threads_set_count(int count);

/* For about this many scalar operations: 1 for small work and inside a parallel region. */
int threads_for(double operations);

#endif

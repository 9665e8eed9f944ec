/* How many threads a parallel region gets. Results never depend on the answer. */
#ifndef CLEAVE_BASE_THREADS_H
#define CLEAVE_BASE_THREADS_H

enum { MAX_THREADS = 1024 };

int threads_count(void);
void threads_set_count(int count);

/* For about this many scalar operations: 1 for small work and inside a parallel region. */
int threads_for(double operations);

/* For one of many short regions in a row: all threads or one, as libgomp ends and starts threads
 * whenever a team's size changes. It gives one for a while after such regions have lost time. */
int threads_for_burst(double operations);

/* Tells it the seconds that a region's threads saved. On a busy machine they lose some instead,
 * since each barrier then waits for the scheduler. */
void threads_note_saving(double seconds);

#endif

/* The Ctrl-C flag. A host's signal handler sets it, and long work sees it through its run. */
#ifndef CLEAVE_BASE_INTERRUPT_H
#define CLEAVE_BASE_INTERRUPT_H

#include <stdbool.h>

void interrupt_request(void);
bool interrupt_pending(void);

/* Clears the flag. Whoever gets true owes the user the "interrupted!" error. */
bool interrupt_take(void);

#endif

#include "base/interrupt.h"

#include <stdatomic.h>

static atomic_bool requested;

void interrupt_request(void) { requested = true; }

bool interrupt_pending(void) { return atomic_load_explicit(&requested, memory_order_relaxed); }

bool interrupt_take(void) { return atomic_exchange(&requested, false); }

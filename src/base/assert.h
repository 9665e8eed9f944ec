/* ASSERT states an invariant. The checked builds, which have sanitizers, test it and abort if it
 * fails. Other builds compile the condition but never evaluate it, so it may be costly. */
#ifndef CLEAVE_BASE_ASSERT_H
#define CLEAVE_BASE_ASSERT_H

#ifdef CLEAVE_CHECKED
#include <assert.h>
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void)(0 && (condition)))
#endif

#endif

/* The sizes of the solver's subproblems. They affect its speed, and which of the points within the
 * tolerance it finds. The sizes of blocks of the kernel matrix are in simd/gram_sizes.h. */
#ifndef CLEAVE_MODELS_SVM_SIZES_H
#define CLEAVE_MODELS_SVM_SIZES_H

enum {
    /* Its kernel matrix takes 256 KB as floats, so SMO works within the second-level cache. */
    WORKING_SET_SIZE = 256,
    /* A problem only a quarter larger than a working set is given to SMO whole. */
    SMO_MAX_VARIABLES = WORKING_SET_SIZE + WORKING_SET_SIZE / 4,
    /* Up to this size a working set is half as large, or its matrix would cost as much as the
     * update that follows. */
    SMALL_PROBLEM = 4 * WORKING_SET_SIZE,
    /* Inverting a matrix of this side takes 10^9 operations and 8 MB. */
    NEWTON_MAX_VARIABLES = 1024,
    /* Two variables that keep their sum have one direction to move in, which SMO solves exactly. */
    NEWTON_MIN_VARIABLES = 3,
    /* SMO scans this many variables in a few vector steps, so shrinking them would gain nothing. */
    MAX_UNSHRUNK = 24,
    /* Problems this small are solved far past the tolerance, to match a worked example. */
    TEXTBOOK_SIZE = 32,
};

#endif

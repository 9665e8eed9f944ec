/* How the core fails: it returns a status, and never prints, exits or jumps. */
#ifndef CLEAVE_BASE_STATUS_H
#define CLEAVE_BASE_STATUS_H

typedef enum Status {
    STATUS_OK,
    STATUS_NO_MEMORY,
    STATUS_INTERRUPTED,
    STATUS_INVALID, /* the call's Error says why */
} Status;

typedef struct Error {
    char message[768];
} Error;

/* Writes the message and returns STATUS_INVALID. */
Status error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif

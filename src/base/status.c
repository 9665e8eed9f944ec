#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

Status error_set(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return STATUS_INVALID;
}

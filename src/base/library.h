/* Shared libraries that load on first use, so that scripts which need none start quickly.
 *
 * List the functions once. Their types come from the library's own header:
 *
 *     #define EXPAT_FUNCTIONS(F) F(XML_ParserCreate) F(XML_Parse)
 *     LIBRARY(expat, "libexpat.so.1", "libexpat1", EXPAT_FUNCTIONS)
 *
 * This defines the table `expat` and the function `expat_load`, both private to the file. Once
 * expat_load("reading a workbook", error) has given STATUS_OK, call expat.XML_Parse(...). */
#ifndef CLEAVE_BASE_LIBRARY_H
#define CLEAVE_BASE_LIBRARY_H

#include "base/status.h"

#include <stdbool.h>

typedef struct LibraryFunction {
    const char *name;
    void *pointer; /* the address of the function pointer to fill in */
} LibraryFunction;

typedef struct SharedLibrary {
    const char *file, *package;
    bool loaded;
} SharedLibrary;

/* For any thread. `functions` ends with a NULL name. The message of a failure says that `purpose`
 * needs the library's Debian package. */
Status shared_library_load(SharedLibrary *library, const LibraryFunction *functions,
                           const char *purpose, Error *error);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names that are being declared. */
#define LIBRARY_MEMBER(function) __typeof__(function) *function;
#define LIBRARY_ENTRY(function) {#function, &members->function},

#define LIBRARY(table, file, package, FUNCTIONS)                                                   \
    static struct {                                                                                \
        FUNCTIONS(LIBRARY_MEMBER)                                                                  \
    } table;                                                                                       \
    static Status table##_load(const char *purpose, Error *error)                                  \
    {                                                                                              \
        static SharedLibrary library = {file, package, false};                                     \
        __typeof__(table) *members = &table;                                                       \
        const LibraryFunction functions[] = {FUNCTIONS(LIBRARY_ENTRY){0}};                         \
        return shared_library_load(&library, functions, purpose, error);                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

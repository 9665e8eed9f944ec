#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool find_functions(void *handle, const LibraryFunction *functions)
{
    for (; functions->name; functions++) {
        void *address = dlsym(handle, functions->name);
        if (!address)
            return false;
        memcpy(functions->pointer, (const void *)&address, sizeof address);
    }
    return true;
}

/* A library is never unloaded, since it may have started threads of its own. */
Status shared_library_load(SharedLibrary *library, const LibraryFunction *functions,
                           const char *purpose, Error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!library->loaded) {
        void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
        library->loaded = handle && find_functions(handle, functions);
    }
    Status status = library->loaded ? STATUS_OK
                                    : error_set(error, "%s needs the package %s; install it (%s)",
                                                purpose, library->package, dlerror());
    pthread_mutex_unlock(&lock);
    return status;
}

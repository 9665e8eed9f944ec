/* Replacing a file in one step: write a neighbour, flush it to disk, rename it over the target. */
#include "bind/module.h"
#include "bind/object.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

typedef struct Draft {
    char target[PATH_MAX];
    char path[PATH_MAX];
    int descriptor;
    bool on_disk;
} Draft;

static void draft_release(void *self)
{
    Draft *draft = self;
    if (draft->on_disk) {
        close(draft->descriptor);
        unlink(draft->path);
    }
}

static const ObjectType DRAFT_TYPE = {"cleave.Draft", sizeof(Draft), draft_release};

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Replaces all but the first `keep` bytes of a path. */
static bool set_tail(char path[PATH_MAX], size_t keep, const char *tail)
{
    errno = ENAMETOOLONG;
    return (size_t)snprintf(path + keep, PATH_MAX - keep, "%s", tail) < PATH_MAX - keep;
}

static bool name_neighbour(char neighbour[PATH_MAX], const char *path, const char *name)
{
    return set_tail(neighbour, 0, path) && set_tail(neighbour, folder_length(path), name);
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static bool follow_links(char path[PATH_MAX])
{
    for (int i = 0; i < MAX_LINKS; i++) {
        char link[PATH_MAX];
        ssize_t length = readlink(path, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = '\0';
        if (!set_tail(path, link[0] == '/' ? 0 : folder_length(path), link))
            return false;
    }
    errno = ELOOP;
    return false;
}

static bool create(Draft *draft, mode_t mode)
{
    uint64_t unique;
    char name[32];
    if (getentropy(&unique, sizeof unique) != 0)
        return false;
    snprintf(name, sizeof name, ".cleave-%016" PRIx64, unique);
    if (!name_neighbour(draft->path, draft->target, name))
        return false;
    draft->descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    draft->on_disk = draft->descriptor >= 0;
    return draft->on_disk;
}

/* The draft of an existing file is private until it takes that file's mode. */
static bool begin(Draft *draft, const char *path)
{
    if (!set_tail(draft->target, 0, path) || !follow_links(draft->target))
        return false;
    if (access(draft->target, W_OK) == 0)
        return create(draft, 0600);
    return errno == ENOENT && create(draft, 0666);
}

/* Only root may give a file away. If the group cannot be kept, its rights are not passed on. */
static bool inherit_rights(const Draft *draft)
{
    struct stat old;
    if (stat(draft->target, &old) != 0)
        return true;
    bool same_group = fchown(draft->descriptor, old.st_uid, old.st_gid) == 0 ||
                      fchown(draft->descriptor, (uid_t)-1, old.st_gid) == 0;
    return fchmod(draft->descriptor, old.st_mode & (same_group ? 0777 : 0707)) == 0;
}

/* Makes the rename outlast a power cut. The file is whole either way, so a failure is no error. */
static void sync_folder(const char *path)
{
    char folder[PATH_MAX];
    int descriptor = name_neighbour(folder, path, ".") ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

static int push_failure(lua_State *L) { return luaL_fileresult(L, false, NULL); }

static int draft_new(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    Draft *draft = object_new(L, &DRAFT_TYPE);
    if (!begin(draft, path))
        return push_failure(L);
    lua_pushstring(L, draft->path);
    return 2;
}

static int draft_commit(lua_State *L)
{
    Draft *draft = object_check(L, 1, &DRAFT_TYPE);
    luaL_argcheck(L, draft->on_disk, 1, "already committed");
    if (!inherit_rights(draft) || fsync(draft->descriptor) != 0 ||
        rename(draft->path, draft->target) != 0)
        return push_failure(L);
    close(draft->descriptor);
    draft->on_disk = false;
    sync_folder(draft->target);
    lua_pushboolean(L, true);
    return 1;
}

static bool are_one(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_open_as(const struct stat *file, int descriptor)
{
    struct stat other;
    return fstat(descriptor, &other) == 0 && are_one(file, &other);
}

static int same_file(lua_State *L)
{
    const char *first = luaL_checkstring(L, 1), *second = luaL_checkstring(L, 2);
    struct stat a, b;
    lua_pushboolean(L, stat(first, &a) == 0 && stat(second, &b) == 0 && are_one(&a, &b));
    return 1;
}

static const char *kind_of(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return "file";
    if (is_open_as(&file, STDOUT_FILENO))
        return "stdout";
    if (is_open_as(&file, STDERR_FILENO))
        return "stderr";
    if (S_ISDIR(file.st_mode))
        return "folder";
    return S_ISREG(file.st_mode) && file.st_nlink > 0 ? "file" : "stream";
}

static int file_kind(lua_State *L)
{
    lua_pushstring(L, kind_of(luaL_checkstring(L, 1)));
    return 1;
}

void open_files(lua_State *L)
{
    static const luaL_Reg methods[] = {{"commit", draft_commit}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"draft", draft_new}, {"file_kind", file_kind}, {"same_file", same_file}, {NULL, NULL}};
    object_define(L, &DRAFT_TYPE, methods, NULL);
    lua_pop(L, 1);
    luaL_setfuncs(L, functions, 0);
}

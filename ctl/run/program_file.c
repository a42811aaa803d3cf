/* What in a program's file keeps the preload library from serving it. */
#include "run.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "common/cleanup.h"

/* As the kernel has it, for a script whose interpreter is a script. */
#define MOST_INTERPRETERS 5

static bool is_program(const char *path)
{
    struct stat file;

    return access(path, X_OK) == 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* As execvp searches. */
bool find_program(const char *name, char path[PATH_MAX])
{
    const char *variable = getenv("PATH"), *folders = variable ? variable : "/bin:/usr/bin";

    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path);
    for (;; folders++) {
        const int length = (int)strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? folders : ".", name);
        if (is_program(path))
            return true;
        folders += length;
        if (!*folders)
            return false;
    }
}

static bool gains_privileges(const char *path)
{
    struct statvfs volume;
    struct stat file;

    if (stat(path, &file) != 0 || statvfs(path, &volume) != 0 || volume.f_flag & ST_NOSUID)
        return false;
    return (file.st_mode & S_ISUID && file.st_uid != getuid()) ||
           (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static bool read_at(int descriptor, void *out, size_t size, uint64_t offset)
{
    return offset <= INT64_MAX && pread(descriptor, out, size, (off_t)offset) == (ssize_t)size;
}

/* Go's linker adds these sections, and stripping leaves them in. */
static bool is_go(int descriptor, const Elf64_Ehdr *head)
{
    Elf64_Shdr names, section;

    if (!read_at(descriptor, &names, sizeof names, head->e_shoff + head->e_shstrndx * sizeof names))
        return false;
    for (unsigned i = 0; i < head->e_shnum; i++) {
        char name[20] = "";
        if (!read_at(descriptor, &section, sizeof section, head->e_shoff + i * sizeof section))
            return false;
        read_at(descriptor, name, sizeof name - 1, names.sh_offset + section.sh_name);
        if (strcmp(name, ".go.buildinfo") == 0 || strcmp(name, ".note.go.buildid") == 0)
            return true;
    }
    return false;
}

static bool is_static(int descriptor, const Elf64_Ehdr *head)
{
    Elf64_Phdr part;

    for (unsigned i = 0; i < head->e_phnum; i++)
        if (!read_at(descriptor, &part, sizeof part, head->e_phoff + i * sizeof part) ||
            part.p_type == PT_INTERP)
            return false;
    return true;
}

/* The dynamic loader looks static, since it names no interpreter. Yet when it is run with a program
 * as its argument, it does load the preload library for that program. */
static bool is_loader(const char *path)
{
    return strstr(path, "/ld-linux") || strstr(path, "/ld-musl");
}

const char *why_not_preloadable(char path[PATH_MAX])
{
    for (int depth = 0; depth < MOST_INTERPRETERS; depth++) {
        AUTO_CLOSE const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        union {
            Elf64_Ehdr elf;
            char text[256];
        } head = {.text = ""};
        const ssize_t bytes = pread(descriptor, &head, sizeof head - 1, 0);

        if (bytes > 2 && strncmp(head.text, "#!", 2) == 0) {
            const char *name = head.text + 2 + strspn(head.text + 2, " \t");
            snprintf(path, PATH_MAX, "%.*s", (int)strcspn(name, " \t\n"), name);
            continue;
        }
        if (gains_privileges(path))
            return "it gains privileges (setuid), so the loader ignores the preload library; start "
                   "it as its own user, or link libfastclock-client";
        if (memcmp(head.elf.e_ident, ELFMAG, SELFMAG) != 0)
            return NULL;
        if (head.elf.e_ident[EI_CLASS] != ELFCLASS64)
            return "it is a 32-bit program; use a 64-bit build";
        if (is_go(descriptor, &head.elf))
            return "it is a Go program, which does not ask libc for the time; use fastclock's Go "
                   "package";
        if (is_static(descriptor, &head.elf) && !is_loader(path))
            return "it is linked statically; link it dynamically, or with libfastclock-client";
        return NULL;
    }
    return NULL;
}

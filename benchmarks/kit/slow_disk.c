/* Preloaded into a contestant, this makes each of its flushes take DELAY_NS longer.
   It counts them in the file that SLOW_DISK_COUNTER names, which shows that it took effect. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static int (*real_fsync)(int), (*real_fdatasync)(int);
static uint64_t *flushes = MAP_FAILED;

__attribute__((constructor)) static void load(void) {
    real_fsync = dlsym(RTLD_NEXT, "fsync");
    real_fdatasync = dlsym(RTLD_NEXT, "fdatasync");
    const char *path = getenv("SLOW_DISK_COUNTER");
    int counter = path ? open(path, O_RDWR) : -1;
    if (counter < 0) return;
    flushes = mmap(NULL, sizeof *flushes, PROT_READ | PROT_WRITE, MAP_SHARED, counter, 0);
    close(counter);
}

static void delay(void) {
    struct timespec left = {0, DELAY_NS};
    while (nanosleep(&left, &left) && errno == EINTR) {}
    if (flushes != MAP_FAILED) __atomic_fetch_add(flushes, 1, __ATOMIC_RELAXED);
}

int fsync(int descriptor) {
    delay();
    return real_fsync(descriptor);
}

int fdatasync(int descriptor) {
    delay();
    return real_fdatasync(descriptor);
}

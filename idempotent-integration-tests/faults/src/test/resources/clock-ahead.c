// Preloaded into a JVM, puts its wall clock ten minutes ahead and leaves its monotonic clock alone.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    int result = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME) now->tv_sec += 600;
    return result;
}

// Preloaded, this gives processes a wall clock that lies as many seconds off as the file STEPPED_CLOCK says.
// libfaketime does the same, but makes an inspection twenty times slower.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>

static long offset_s(void) {
  static volatile long *shared;
  if (!shared) shared = mmap(0, sizeof *shared, PROT_READ, MAP_SHARED, open(getenv("STEPPED_CLOCK"), O_RDONLY), 0);
  return *shared;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  static int (*real)(clockid_t, struct timespec *);
  if (!real) real = dlsym(RTLD_NEXT, "clock_gettime");
  int failed = real(clock, now);
  if (clock == CLOCK_REALTIME) now->tv_sec += offset_s();
  return failed;
}

int gettimeofday(struct timeval *now, void *zone) {
  struct timespec exact;
  clock_gettime(CLOCK_REALTIME, &exact);
  TIMESPEC_TO_TIMEVAL(now, &exact);
  return 0;
}

// The kernel takes deadlines by the true clock. One on the monotonic clock is a small number.
#define IS_WALL(deadline) ((deadline)->tv_sec > 1000000000)
#define TRUE_DEADLINE(deadline) \
  IS_WALL(deadline) ? CLOCK_REALTIME : CLOCK_MONOTONIC, \
      &(struct timespec) { (deadline)->tv_sec - IS_WALL(deadline) * offset_s(), (deadline)->tv_nsec }

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
  return pthread_cond_clockwait(condition, mutex, TRUE_DEADLINE(deadline));
}

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
  return pthread_mutex_clocklock(mutex, TRUE_DEADLINE(deadline));
}

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  return sem_clockwait(semaphore, TRUE_DEADLINE(deadline));
}

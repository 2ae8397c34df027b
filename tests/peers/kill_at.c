// Preloaded into the harness. It kills it at a commit's boundary: for KILL_AT = 2n before the first
// write of commit n to flow.redb, and for 2n + 1 after that commit's sync.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int commits;

static int passes(int file, int side) {
  char link[64], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) < 0 || !strstr(path, "dsh-flow/flow.")) return 0;
  if (2 * commits + side == atoi(getenv("KILL_AT"))) raise(SIGKILL);
  return 1;
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
  passes(file, 0);
  return syscall(SYS_pwrite64, file, bytes, count, offset);
}

int fsync(int file) {
  int result = syscall(SYS_fsync, file);
  commits += passes(file, 1);
  return result;
}

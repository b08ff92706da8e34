// Preloaded, this is a hook that is killed while the kernel moves a process: the hook dies first,
// the move lands once the file $GO exists, and the hook's child dies before it can do any more.

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" ssize_t write(int fd, const void* bytes, size_t count) {  // NOLINT(*-parameter-name)
  char link[64];
  char file[4096] = {};
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  if (readlink(link, file, sizeof file - 1) < 0 || std::strstr(file, "/cgroup.procs") == nullptr) {
    return syscall(SYS_write, fd, bytes, count);
  }
  kill(getppid(), SIGKILL);
  while (access(std::getenv("GO"), F_OK) != 0) usleep(1000);
  syscall(SYS_write, fd, bytes, count);
  return raise(SIGKILL);
}

#include "reconciler/store/check_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "reconciler/store/sqlite/file_access.h"

namespace jobmeter {
namespace {

void make_check_file(const std::filesystem::path& database, const char* suffix) {
  const std::filesystem::path path = path_of_check_file(database, suffix);
  const Descriptor file = make_private_file(path);
  if (!file) return;
  struct stat status {};
  // In another's hands, the file would be of no use to the database's owner.
  if (!copy_access(file, database, S_IRWXU | S_IRGRP)) {
    unlink(path.c_str());
  } else if (fstat(file.get(), &status) == 0 && (status.st_mode & S_IRGRP) != 0) {
    fchmod(file.get(), (status.st_mode & ACCESSPERMS) | S_IWGRP);
  }
}

}  // namespace

std::filesystem::path path_of_check_file(const std::filesystem::path& database,
                                         const char* suffix) {
  return real_path(database).string() + suffix;
}

void make_check_files(const std::filesystem::path& database) {
  for (const char* suffix : {kRefusalLog, kHoldsFile}) make_check_file(database, suffix);
}

// Root writes it too, so it must be a plain file and no link.
Descriptor open_check_file(const std::filesystem::path& database, const char* suffix,
                           bool to_write) {
  if (to_write) make_check_file(database, suffix);
  const int access = to_write ? O_RDWR | O_APPEND : O_RDONLY;
  Descriptor file(open(path_of_check_file(database, suffix).c_str(),
                       access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  const bool is_plain =
      file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1;
  return is_plain ? std::move(file) : Descriptor();
}

std::string last_lines(const Descriptor& file, off_t bytes) {
  const off_t size = std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0);
  const off_t begin = std::max<off_t>(size - bytes, 0);
  std::string text(static_cast<std::size_t>(size - begin), '\0');
  text.resize(static_cast<std::size_t>(
      std::max<ssize_t>(pread(file.get(), text.data(), text.size(), begin), 0)));
  return begin == 0 ? text : text.substr(text.find('\n') + 1);
}

}  // namespace jobmeter

#include "mom_hook/system/files.h"

#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <thread>

#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

// Others may be able to write in a shared folder, so a link there is never followed.
Descriptor open_for_writing(const fs::path& file, int flags) {
  Descriptor descriptor(open(file.c_str(), flags | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644));
  if (!descriptor) throw errno_error("cannot write", file);
  return descriptor;
}

bool write_all(const Descriptor& file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(file.get(), text.data(), text.size());
    if (count < 0) return false;
    text.remove_prefix(count);
  }
  return true;
}

void sync_folder_of(const fs::path& file) {
  const Descriptor folder(open(file.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) fsync(folder.get());
}

}  // namespace

std::system_error errno_error(std::string_view action, const fs::path& path) {
  const int code = errno;
  return {code, std::generic_category(), fmt::format("{} {}", action, path.string())};
}

std::optional<std::vector<std::string>> list_folder(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return std::nullopt;
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> names_in(const fs::path& folder) {
  return list_folder(folder).value_or(std::vector<std::string>());
}

void close_inherited_files() {
  for (const std::string& name : names_in("/proc/self/fd")) {
    const auto fd = static_cast<int>(to_integer(name).value_or(0));
    if (fd > STDERR_FILENO) close(fd);
  }
}

void replace_file(const fs::path& file, std::string_view text, Sync sync) {
  const fs::path draft = file.string() + ".new";
  unlink(draft.c_str());
  const Descriptor descriptor = open_for_writing(draft, O_WRONLY | O_EXCL);
  if (!write_all(descriptor, text) || (sync == Sync::kYes && fdatasync(descriptor.get()) != 0) ||
      rename(draft.c_str(), file.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    errno = cause;
    throw errno_error("cannot write", file);
  }
  if (sync == Sync::kYes) sync_folder_of(file);
}

void append_lines(const fs::path& file, std::string_view lines) {
  const Descriptor descriptor = open_for_writing(file, O_RDWR | O_APPEND);
  flock(descriptor.get(), LOCK_EX);  // May fail in a shared folder, which has but one writer.
  const off_t size = lseek(descriptor.get(), 0, SEEK_END);
  char last = '\n';
  if (size > 0 && pread(descriptor.get(), &last, 1, size - 1) < 0) {
    throw errno_error("cannot read", file);
  }
  if (!write_all(descriptor, (last == '\n' ? "" : "\n") + std::string(lines))) {
    const int cause = errno;
    if (ftruncate(descriptor.get(), size) == 0) errno = cause;
    throw errno_error("cannot write", file);
  }
  flock(descriptor.get(), LOCK_UN);
  if (fdatasync(descriptor.get()) != 0) throw errno_error("cannot sync", file);
  if (size == 0) sync_folder_of(file);
}

FileLock::FileLock(const fs::path& path, std::optional<std::chrono::milliseconds> patience)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) throw errno_error("cannot lock", path);
  const auto started = std::chrono::steady_clock::now();
  while (flock(file_.get(), patience ? LOCK_EX | LOCK_NB : LOCK_EX) != 0) {
    if (errno == EINTR) continue;
    if (!patience || errno != EWOULDBLOCK ||
        std::chrono::steady_clock::now() - started >= *patience) {
      throw errno_error("cannot lock", path);
    }
    // Hundreds of hooks may be waiting, and must leave the CPU to the one that holds the lock.
    const auto waited = std::chrono::steady_clock::now() - started;
    std::this_thread::sleep_for(std::chrono::milliseconds(1) + waited / 16);
  }
}

}  // namespace jobmeter::node

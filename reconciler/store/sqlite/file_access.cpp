#include "reconciler/store/sqlite/file_access.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/file.h>
#include <unistd.h>

#include <system_error>

#include "common/messages.h"

namespace jobmeter {
namespace {

constexpr const char* kServiceGroup = "jobmeter";
constexpr mode_t kOwnerOnly = S_IRUSR | S_IWUSR;
constexpr auto kSameOwner = static_cast<uid_t>(-1);

[[noreturn]] void fail_to_write_file(const std::filesystem::path& path) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

std::filesystem::path real_path(const std::filesystem::path& path) {
  constexpr int kMostLinks = 40;
  std::filesystem::path end = std::filesystem::absolute(path);
  for (int links = 0; links < kMostLinks && std::filesystem::is_symlink(end); ++links)
    end = end.parent_path() / std::filesystem::read_symlink(end);
  return std::filesystem::weakly_canonical(end);
}

Descriptor make_private_file(const std::filesystem::path& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kOwnerOnly));
}

bool copy_access(const Descriptor& file, const std::filesystem::path& model, mode_t kept) {
  struct stat wanted {};
  if (stat(model.c_str(), &wanted) != 0) return false;
  const bool has_both = fchown(file.get(), wanted.st_uid, wanted.st_gid) == 0;
  const bool has_group = has_both || fchown(file.get(), kSameOwner, wanted.st_gid) == 0;
  if (!has_group) kept &= ~mode_t{S_IRWXG};
  return fchmod(file.get(), (wanted.st_mode & kept & ACCESSPERMS) | kOwnerOnly) == 0 && has_both;
}

void make_database_file(const std::filesystem::path& path) {
  const std::filesystem::path real = real_path(path);
  const bool is_ours = static_cast<bool>(make_private_file(real));
  if (!is_ours && errno != EEXIST) fail_to_write_file(path);
  remove_side_files(real);
  struct stat found {};
  if (stat(real.c_str(), &found) != 0) fail_to_write_file(path);
  if (!is_ours && (found.st_mode & S_IRWXO) == 0) return;
  mode_t mode = found.st_mode & (S_IRWXU | S_IRWXG);
  // The caller's own group is nobody's choice, and at some sites it has every user.
  if (is_ours || found.st_gid == getegid()) mode = kOwnerOnly;
  if (chmod(real.c_str(), mode) != 0) fail_to_write_file(path);
  const group* const service = mode == kOwnerOnly ? getgrnam(kServiceGroup) : nullptr;
  if (service != nullptr && chown(real.c_str(), kSameOwner, service->gr_gid) == 0)
    chmod(real.c_str(), kOwnerOnly | S_IRGRP);
}

void make_side_files(const std::filesystem::path& database) {
  const std::string real = real_path(database);
  for (const char* suffix : {"-wal", "-shm"}) {
    if (const Descriptor file = make_private_file(real + suffix))
      copy_access(file, real, ACCESSPERMS);
  }
}

void remove_side_files(const std::filesystem::path& database) {
  const std::string real = real_path(database);
  for (const char* suffix : {"-wal", "-shm", "-journal"}) std::filesystem::remove(real + suffix);
}

void close_to_others(const std::filesystem::path& database) {
  std::error_code missing;
  for (const char* suffix : {"", "-wal", "-journal"}) {
    std::filesystem::permissions(database.string() + suffix, std::filesystem::perms::others_all,
                                 std::filesystem::perm_options::remove, missing);
  }
}

void rename_durably(const Descriptor& file, const std::filesystem::path& from,
                    const std::filesystem::path& to) {
  if (fsync(file.get()) != 0 || rename(from.c_str(), to.c_str()) != 0) fail_to_write_file(to);
  const std::filesystem::path parent = std::filesystem::absolute(to).parent_path();
  if (const Descriptor folder{open(parent.c_str(), O_RDONLY | O_CLOEXEC)}) fsync(folder.get());
}

bool WriterLock::is_held(const std::filesystem::path& database) {
  const std::string path = real_path(database).string() + kOfDatabase.suffix;
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW));
  return file && flock(file.get(), LOCK_EX | LOCK_NB) != 0;
}

WriterLock::WriterLock(const std::filesystem::path& database, Kind kind) {
  const std::string path = real_path(database).string() + kind.suffix;
  std::error_code missing;
  const bool is_new = std::filesystem::file_size(database, missing) == 0 || missing;
  // Write permission only, so that those who may just read the database cannot hold the lock.
  file_ = make_private_file(path);
  if (file_) {
    copy_access(file_, database, is_new ? S_IWGRP : S_IWGRP | S_IWOTH);
  } else if (errno == EEXIST) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW));
    // An earlier database may have left it.
    if (struct stat old{}; is_new && file_ && fstat(file_.get(), &old) == 0)
      fchmod(file_.get(), old.st_mode & (S_IRWXU | S_IWGRP));
  }
  if (!file_) fail_to_write_file(path);
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    warn(fmt::format("waiting for another jobmeter that {} {}", kind.deed, database.string()));
    flock(file_.get(), LOCK_EX);
  }
}

}  // namespace jobmeter

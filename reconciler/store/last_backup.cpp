#include "reconciler/store/last_backup.h"

#include <sys/stat.h>

#include "reconciler/store/sqlite/file_access.h"

namespace jobmeter {
namespace {

std::filesystem::path backup_link_of(const std::filesystem::path& database) {
  return real_path(database).string() + "-last-backup";
}

}  // namespace

void note_backup(const std::filesystem::path& database, const std::filesystem::path& copy) {
  const std::filesystem::path link = backup_link_of(database);
  std::error_code ignored;
  if (std::filesystem::is_symlink(link, ignored)) std::filesystem::remove(link, ignored);
  std::filesystem::create_symlink(std::filesystem::absolute(copy), link, ignored);
}

std::optional<LastBackup> last_backup_of(const std::filesystem::path& database) {
  const std::filesystem::path link = backup_link_of(database);
  struct stat made {};
  if (lstat(link.c_str(), &made) != 0 || !S_ISLNK(made.st_mode)) return std::nullopt;
  struct stat copy {};
  return LastBackup{std::filesystem::read_symlink(link), made.st_mtime,
                    stat(link.c_str(), &copy) == 0 && copy.st_dev == made.st_dev};
}

}  // namespace jobmeter

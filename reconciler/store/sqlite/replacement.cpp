#include "reconciler/store/sqlite/replacement.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/xattr.h>

#include <functional>

#include "reconciler/store/sqlite/connection.h"
#include "reconciler/store/sqlite/file_access.h"
#include "reconciler/store/sqlite/query.h"
#include "schema/sql.h"

namespace jobmeter {
namespace {

// A file that is locked, or not the caller's to read, may well be sound.
bool tells_of_damage(const SQLite::Exception& error) {
  const int code = error.getErrorCode() & 0xFF;
  return code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_IOERR ||
         code == SQLITE_ERROR || error.getExtendedErrorCode() == SQLITE_READONLY_ROLLBACK;
}

std::vector<Closing> standing_closings(SQLite::Database& sql) {
  std::vector<Closing> closings;
  if (!sql.tableExists("decision")) return closings;
  SQLite::Statement rows(sql, R"(
      SELECT month, made_by, made_at FROM decision
      WHERE kind = 'close' AND revoked_at IS NULL ORDER BY month)");
  while (rows.executeStep()) {
    closings.push_back({rows.getColumn(0).getString(),
                        {rows.getColumn(1).getString(), rows.getColumn(2).getInt64()}});
  }
  return closings;
}

std::vector<Signature> erasures_in(SQLite::Database& sql) {
  std::vector<Signature> erasures;
  if (!sql.tableExists("erasure")) return erasures;
  SQLite::Statement rows(sql, "SELECT made_by, made_at FROM erasure ORDER BY id");
  while (rows.executeStep())
    erasures.push_back({rows.getColumn(0).getString(), rows.getColumn(1).getInt64()});
  return erasures;
}

std::map<std::string, std::int64_t> sent_notices_in(SQLite::Database& sql) {
  std::map<std::string, std::int64_t> counts;
  if (!sql.tableExists("sent_notice")) return counts;
  SQLite::Statement rows(
      sql, "SELECT kind, max(sum(via = 'mail'), sum(via = 'hook')) FROM sent_notice GROUP BY kind");
  while (rows.executeStep()) counts[rows.getColumn(0).getString()] = rows.getColumn(1).getInt64();
  return counts;
}

// The file stays the same one, so readers go on, and whatever the site set on it stays.
void overwrite_pages(const std::filesystem::path& path, std::int64_t page_bytes,
                     SQLite::Database& fresh) {
  // In WAL mode, a database cannot change the size of its pages.
  if (fresh.execAndGet("PRAGMA page_size").getInt64() != page_bytes)
    fresh.exec(fmt::format("PRAGMA page_size = {}; VACUUM", page_bytes));
  const auto sql = open_connection(path, true);
  use_wal(*sql);
  copy_pages(fresh, *sql);
  empty_wal(*sql);
}

void copy_access_list(const Descriptor& file, const std::filesystem::path& model) {
  constexpr const char* kName = "system.posix_acl_access";
  std::string list(64 << 10, '\0');
  const ssize_t size = getxattr(model.c_str(), kName, list.data(), list.size());
  if (size > 0) fsetxattr(file.get(), kName, list.data(), static_cast<std::size_t>(size), 0);
}

void swap_files(const std::filesystem::path& path, const std::filesystem::path& fresh) {
  {
    const Descriptor file(open(fresh.c_str(), O_WRONLY | O_CLOEXEC));
    if (!copy_access(file, path, ACCESSPERMS)) {
      throw std::runtime_error(
          fmt::format("only root can keep the owner and group of {}", path.string()));
    }
    copy_access_list(file, path);
    std::filesystem::permissions(fresh, std::filesystem::status(path).permissions());
    remove_side_files(path);
    rename_durably(file, fresh, path);
  }
  const auto sql = open_connection(path, true);
  use_wal(*sql);
  empty_wal(*sql);
}

}  // namespace

Survey survey_database(const std::filesystem::path& path) {
  Survey survey;
  if (!Database::exists(path)) return survey;
  if (!std::filesystem::is_regular_file(path))
    throw std::runtime_error(path.string() + " is not a file");
  // Damage to one table leaves the others readable.
  const auto attempt = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const SQLite::Exception& error) {
      if (!tells_of_damage(error))
        throw std::runtime_error(fmt::format("{}: {}", path.string(), error.what()));
      if (survey.damage.empty()) survey.damage = error.what();
    }
  };
  std::shared_ptr<SQLite::Database> sql;
  bool is_empty = false;
  attempt([&] {
    sql = open_connection(path, false);
    sql->exec("BEGIN");
    is_empty = sql->execAndGet("SELECT count(*) FROM sqlite_master").getInt() == 0;
    if (!is_empty && sql->execAndGet("PRAGMA application_id").getInt() != kApplicationId)
      throw std::runtime_error(path.string() + " is not a jobmeter database");
    survey.page_bytes = sql->execAndGet("PRAGMA page_size").getInt64();
    // Not quick_check, which in SQLite 3.40 finds NULLs in a sound table without row ids.
    if (sql->execAndGet("PRAGMA integrity_check(1)").getString() != "ok")
      survey.damage = "some of its pages are wrong";
  });
  if (sql && !is_empty) {
    attempt([&] { survey.runs = sql->execAndGet("SELECT count(*) FROM run").getInt64(); });
    attempt([&] { survey.closings = standing_closings(*sql); });
    attempt([&] { survey.erasures = erasures_in(*sql); });
    attempt([&] { survey.sent_notices = sent_notices_in(*sql); });
    attempt([&] { survey.numbers = given_numbers(*sql); });
  }
  survey.state = survey.damage.empty() ? Survey::State::kSound : Survey::State::kDamaged;
  return survey;
}

void keep_database(const std::filesystem::path& path, const Survey& present,
                   const std::filesystem::path& kept) {
  if (present.state == Survey::State::kSound)
    return write_backup(*open_connection(path, false), kept);
  // A link needs no room, and reads no bad sector.
  for (const char* suffix : {"", "-wal", "-journal"}) {
    const std::string file = real_path(path).string() + suffix;
    if (std::filesystem::exists(file))
      std::filesystem::create_hard_link(file, kept.string() + suffix);
  }
}

void replace_database(const std::filesystem::path& path, const Survey& present,
                      const std::filesystem::path& fresh) {
  try {
    {
      const auto sql = open_connection(fresh, true);
      sql->exec("PRAGMA journal_mode = DELETE");
      if (present.state == Survey::State::kSound)
        return overwrite_pages(path, present.page_bytes, *sql);
      // Before the swap: a kill in the middle of this leaves a file that no reader can open.
      use_wal(*sql);
    }
    swap_files(real_path(path), fresh);
  } catch (const SQLite::Exception& error) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), error.what()));
  }
}

}  // namespace jobmeter

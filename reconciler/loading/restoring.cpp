#include "reconciler/loading/restoring.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "common/messages.h"
#include "reconciler/loading/upgrade.h"
#include "reconciler/store/audit.h"
#include "reconciler/store/scheduler_accounts.h"
#include "reconciler/store/sqlite/connection.h"

namespace jobmeter {
namespace {

void refuse_faulty_backup(const Faults& faults) {
  if (!faults.empty()) throw std::runtime_error(faults.front());
}

std::filesystem::path name_to_keep_under(const std::filesystem::path& database,
                                         const Calendar& calendar) {
  std::string stamp = calendar.date_time(std::time(nullptr));
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  std::ranges::replace(stamp, ' ', '-');
  const std::string first = fmt::format("{}-before-restore-{}", database.string(), stamp);
  std::string name = first;
  for (int count = 2; std::filesystem::exists(std::filesystem::symlink_status(name)); ++count)
    name = fmt::format("{}.{}", first, count);
  return name;
}

}  // namespace

Restore::Restore(RestoreRequest request, const Schedulers& schedulers)
    : request_(std::move(request)) {
  const std::string backup = request_.backup;
  if (!std::filesystem::exists(backup)) throw std::runtime_error("there is no file " + backup);
  if (std::error_code none; std::filesystem::equivalent(backup, request_.database, none))
    throw std::runtime_error(backup + " is the database itself; name a backup of it");
  request_.database = real_path(request_.database);
  if (request_.is_dry_run) {
    folder_.emplace();
  } else {
    std::error_code left_to_the_lock;
    std::filesystem::create_directory(request_.database.parent_path(), left_to_the_lock);
    lock_.emplace(request_.database);
    folder_.emplace(request_.database.string() + "-restoring");
  }
  copy_ = *folder_ / "copy.db";
  present_ = survey_database(request_.database);
  try {
    prepare_copy(schedulers);
  } catch (const std::runtime_error& error) {
    std::string cause = error.what();
    if (cause.starts_with(copy_.string())) cause.replace(0, copy_.string().size(), backup);
    throw std::runtime_error(fmt::format("nothing was restored: {}{}",
                                         cause.starts_with(backup) ? "" : backup + ": ", cause));
  }
}

void Restore::prepare_copy(const Schedulers& schedulers) {
  if (!Database::exists(request_.backup)) throw std::runtime_error("the file is empty");
  const Survey backup = survey_database(request_.backup);
  if (backup.state != Survey::State::kSound)
    throw std::runtime_error(fmt::format("it is damaged, or no backup ({})", backup.damage));
  write_backup(*open_connection(request_.backup, false), copy_);
  {
    // A migration tells where it keeps the old tables, which is of no use here.
    std::vector<std::string> unsaid;
    const WarningTrap trap(unsaid);
    const Database migrated(copy_, Database::Access::kWrite);
  }
  {
    Database copy = open_up_to_date(copy_, Database::Access::kWrite, schedulers, std::nullopt);
    refuse_faulty_backup(audit_references(copy));
    refuse_faulty_backup(audit_runs(copy));
    carry_numbers_over(copy);
    if (present_.state == Survey::State::kSound) take_over_own_settings(copy, request_.database);
    calendar_ = copy.calendar();
  }
  restored_ = survey_database(copy_);
  if (restored_.state != Survey::State::kSound)
    throw std::runtime_error(fmt::format("its copy is damaged ({})", restored_.damage));
}

void Restore::carry_numbers_over(Database& copy) {
  const std::optional<std::int64_t> noted = noted_last_number(request_.database);
  GivenNumbers given = present_.numbers.value_or(GivenNumbers());
  // A database that is behind the backup was made after the real one was lost.
  knows_last_number_ = noted || request_.last_invoice_number > 0 ||
                       (present_.numbers && given.last >= given_numbers(copy.sql()).last);
  given.last = std::max({given.last, noted.value_or(0), request_.last_invoice_number});
  keep_numbers_taken(copy, given);
}

std::optional<std::filesystem::path> Restore::carry_out() {
  const std::filesystem::path& database = request_.database;
  std::optional<std::filesystem::path> kept;
  if (present_.state == Survey::State::kMissing) make_database_file(database);
  // Now, as a kill may leave a damaged database without the -wal file that has its last numbers.
  note_last_number(database, restored_.numbers.value_or(GivenNumbers()).last);
  if (present_.state != Survey::State::kMissing) {
    kept = name_to_keep_under(database, *calendar_);
    keep_database(database, present_, *kept);
  }
  replace_database(database, present_, copy_);
  if (kept && present_.state == Survey::State::kDamaged) close_to_others(*kept);
  return kept;
}

}  // namespace jobmeter

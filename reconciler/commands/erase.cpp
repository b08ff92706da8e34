// jobmeter erase
#include <fmt/format.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <set>

#include "common/messages.h"
#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/confirmation.h"
#include "reconciler/loading/erasing.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/holds.h"
#include "reconciler/store/refusal_log.h"
#include "reconciler/store/sqlite/dry_run.h"
#include "reconciler/store/sqlite/file_access.h"

namespace jobmeter {
namespace {

void tell_of_erasure(const std::string& sentence) { std::cout << printable(sentence) << '\n'; }

ErasureRequest erasure_option(const Arguments& arguments, const Database& database) {
  const std::int64_t now = std::time(nullptr);
  if (const auto user = arguments.get("user")) {
    if (user->empty() || is_pseudonym(*user)) throw UsageError("--user takes a user's name");
    // Whoever has that login later is not erased.
    const std::int64_t last_start = runs_to_erase(database, {user, kLatestTime + 1}).last_start;
    return {valid_utf8(*user), std::max(now, last_start) + 1};
  }
  const std::string date = arguments.require("before");
  const auto period = database.calendar().period(date);
  if (!period)
    throw UsageError(fmt::format("--before takes YYYY, YYYY-MM or YYYY-MM-DD, not '{}'", date));
  if (period->begin > now) throw UsageError(fmt::format("{} is still to come", date));
  return {std::nullopt, period->begin};
}

// Copies that jobmeter itself has made, and the scripts that undo `enforce`.
std::vector<std::string> files_beside(const Database& database) {
  const std::filesystem::path path = real_path(database.path());
  const std::string name = path.filename();
  std::set<std::string> found;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), unreadable)) {
    const std::string other = entry.path().filename();
    if (other.starts_with(name + ".v") || other.starts_with(name + "-before-restore-") ||
        other.starts_with(name + "-undo-"))
      found.insert(entry.path());
  }
  return {found.begin(), found.end()};
}

void tell_what_stays(const Database& database, const ErasureResult& result,
                     const std::vector<std::string>& columns) {
  if (!result.kept_payers.empty()) {
    tell_of_erasure(
        fmt::format("These payers keep their names, as each is the addressee of a closed invoice "
                    "or is still in use: {}.",
                    first_few(result.kept_payers)));
  }
  if (!columns.empty())
    tell_of_erasure(
        fmt::format("The name still stands in the database's {}.", fmt::join(columns, ", ")));
  const std::vector<std::string> files = files_beside(database);
  tell_of_erasure(
      fmt::format("Out of reach are the scheduler's logs and database, the nodes' record files, "
                  "exports, and backups{}.",
                  files.empty() ? "" : ", among them " + first_few(files)));
}

int run_erase(const Arguments& arguments) {
  if (arguments.has("user") == arguments.has("before")) throw UsageError("give --user or --before");
  Database database = open_database(arguments, Database::Access::kWrite);
  const ErasureRequest request = erasure_option(arguments, database);
  const RunsToErase found = runs_to_erase(database, request);
  const bool is_dry_run = arguments.has("dry-run");
  // A mistyped name must not pass for an erased one.
  if (request.user && found.runs == 0 && columns_naming(database, *request.user).empty() &&
      !read_erasures(database).has_user(*request.user, 0))
    throw std::runtime_error(fmt::format("the database has nothing of '{}'", *request.user));
  const std::string what =
      fmt::format("{} of {}", counted(found.runs, "run"),
                  request.user.value_or(fmt::format("{}, which ended before {}",
                                                    counted(std::ssize(found.users), "user"),
                                                    database.calendar().day(request.until))));
  if (!is_dry_run && !arguments.has("yes")) {
    if (isatty(STDIN_FILENO) == 0)
      throw std::runtime_error("nothing was erased: there is no terminal to ask on, so give --yes");
    if (!user_confirms(
            printable(fmt::format("Erase the names in {}? That cannot be undone.", what))))
      throw std::runtime_error("nothing was erased");
  }
  ErasureResult result;
  std::vector<std::string> columns;
  database.transaction([&] {
    std::optional<DryRun> rollback;
    if (is_dry_run) rollback.emplace(database);
    result =
        erase_people(database, arguments.schedulers, request, found.users, current_signature());
    if (request.user) columns = columns_naming(database, *request.user);
  });
  tell_of_erasure(fmt::format("Erased the names in {}. Every total stays as it was.", what));
  if (!result.renamed_payers.empty())
    tell_of_erasure(fmt::format("These payers have their users' pseudonyms now: {}.",
                                first_few(result.renamed_payers)));
  tell_what_stays(database, result, columns);
  if (is_dry_run) {
    std::cout << kDryRunSentence << '\n';
    return kExitDone;
  }
  drop_refusals(database.path(), read_erasures(database));
  drop_holds(database.path(), request.user, std::time(nullptr));
  if (compact_file(database)) return kExitDone;
  throw std::runtime_error(
      "a reader still keeps old pages of the file; run this again when it is done");
}

}  // namespace

Command erase_command() {
  return {
      .name = "erase",
      .summary = "Put a pseudonym in the place of a user, or of everyone in older runs",
      .details =
          "Job names, programs' paths and rejected text are dropped, in closed months too. Each "
          "run keeps its payer,\nand every total stays. Reading the logs again brings nothing "
          "back. "
          "It cannot be undone, so it asks first.",
      .options = {db_option(),
                  {"user", "NAME", "all that this user has run so far"},
                  {"before", "DATE", "everyone's runs that ended before this day, month or year"},
                  {"yes", "", "do not ask"},
                  dry_run_option()},
      .run = run_erase};
}

}  // namespace jobmeter

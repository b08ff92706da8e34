#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "parsers/text.h"
#include "reconciler/actions/enforcing.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/follow_up.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/targets.h"
#include "reconciler/model/wording.h"
#include "reconciler/reading/exports.h"
#include "reconciler/store/export_cursors.h"
#include "reconciler/store/sqlite/dry_run.h"

namespace jobmeter {
namespace {

std::optional<ExportCursor> cursor_of(const Database& database, const AccountTarget& target) {
  return export_cursor_of(database,
                          export_path({target.scheduler->exporter.value(), target.programs}));
}

// A job that Slurm has counted and jobmeter has not would be granted anew.
void check_jobs_are_read(const Database& database, const AccountTarget& target) {
  if (const auto cursor = cursor_of(database, target); cursor && cursor->trouble)
    throw std::runtime_error(
        "the limits stay as they are, since the latest jobs could not be read");
}

void read_latest_jobs(Database& database, const AccountTarget& target, const Arguments& arguments) {
  if (!cursor_of(database, target))
    return warn("the balances are only as fresh as the last reconcile, which has not used --sacct");
  IngestResult unused;
  read_targets(database,
               {{.cluster = target.is_section ? target.cluster : std::nullopt,
                 .to_ask = target.scheduler,
                 .export_target = target.programs}},
               {.schedulers = arguments.schedulers}, unused);
  bring_up_to_date(database, arguments.schedulers);
  check_jobs_are_read(database, target);
}

void check_nothing_failed(const EnforceResult& result) {
  if (result.failed > 0)
    throw std::runtime_error("not all limits were set; the next `enforce` tries again");
}

std::string summary_of(const EnforceResult& result, const Cluster& cluster,
                       EnforceOptions options) {
  const std::string changes = counted(result.changed, "change");
  if (options.is_dry_run)
    return fmt::format("# This was a dry run: {} would be made on {}.", changes, cluster.name);
  if (options.is_undo && result.undo_script.empty())
    return fmt::format("Made {}. Nothing that `enforce` has set is left on {}.", changes,
                       cluster.name);
  std::string made = fmt::format("Made {}. {} holds jobs to {}.", changes, cluster.name,
                                 counted(result.budgets, "balance"));
  if (result.undo_script.empty()) return made;
  return fmt::format(
      "{} If jobmeter stops, its settings stay as they are; `jobmeter enforce --undo` lifts them, "
      "and so does `sh {}`.",
      made, result.undo_script.string());
}

int run_enforce(const Arguments& arguments) {
  const EnforceOptions options{.is_dry_run = arguments.has("dry-run"),
                               .is_undo = arguments.has("undo")};
  const AccountTarget target = account_target_of(arguments);
  Database database = open_database(arguments, Database::Access::kWrite);
  const auto client = target.client();
  std::optional<DryRun> rollback;
  if (options.is_dry_run) rollback.emplace(database);
  const Cluster cluster = target.choose_cluster(database, client->cluster_name());
  if (!options.is_undo) read_latest_jobs(database, target, arguments);
  const EnforceResult result = enforce(database, cluster, *client, options, *arguments.out);
  for (const std::string& note : result.notes) warn(note);
  check_nothing_failed(result);
  *arguments.out << printable(summary_of(result, cluster, options)) << '\n';
  const auto is_this = [&](const AccountTarget& one) {
    return one.programs.cluster == target.programs.cluster;
  };
  if (options.is_undo && std::ranges::any_of(account_targets_with("enforce", arguments), is_this))
    warn(fmt::format(
        "the next reconcile sets the limits again, unless you take `enforce = yes` out of {}",
        arguments.config.path));
  return kExitDone;
}

}  // namespace

void enforce_by_timer(Database& database, const AccountTarget& target, const Arguments& arguments) {
  // The reconcile may have been of some file alone.
  constexpr std::int64_t kJustNowS = 60;
  const auto cursor = cursor_of(database, target);
  cursor && cursor->tried_at < std::time(nullptr) - kJustNowS
      ? read_latest_jobs(database, target, arguments)
      : check_jobs_are_read(database, target);
  const auto client = target.client();
  const Cluster cluster = target.choose_cluster(database, client->cluster_name());
  const EnforceResult result = enforce(database, cluster, *client, {}, *arguments.out);
  const std::string setting = "enforce_notes:" + client->cluster_name();
  const std::string said = database.setting(setting).value_or("");
  for (const std::string& note : result.notes) {
    if (said.find(note) == std::string::npos) warn(note);
  }
  const std::string notes = fmt::to_string(fmt::join(result.notes, "\n"));
  if (notes != said) database.transaction([&] { database.set_setting(setting, notes); });
  check_nothing_failed(result);
}

Command enforce_command() {
  std::vector<Option> options = account_target_options();
  options.insert(options.end(), {{"undo", "", "take back all that it has set"},
                                 {"dry-run", "", "only print the commands that it would run"}});
  return {.name = "enforce",
          .summary = "Have Slurm hold back the jobs that balances and limits do not cover",
          .details =
              "It reads the latest jobs, and sets GrpTRESMins on accounts and users to Slurm's own "
              "usage plus what is left. `jobmeter cluster set --when-spent` chooses what a payer "
              "gets that has nothing left. It ends no running job, and overwrites no limit that "
              "you have set. It prints each command, and says where it cannot be exact.",
          .options = options,
          .run = run_enforce};
}

}  // namespace jobmeter

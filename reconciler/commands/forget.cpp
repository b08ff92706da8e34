#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/forgetting.h"
#include "reconciler/store/day_summaries.h"
#include "reconciler/store/fact_places.h"
#include "reconciler/store/sources.h"

namespace jobmeter {
namespace {

namespace fs = std::filesystem;

// A file that was found in a folder is known by its name there, even if that is a link.
std::vector<KnownFile> known_files(const Database& database, const std::string& given) {
  const fs::path path = fs::absolute(given).lexically_normal();
  for (const fs::path& name :
       {fs::path(given), path, fs::weakly_canonical(path.parent_path()) / path.filename(),
        fs::weakly_canonical(path)}) {
    if (auto files = files_at(database, name); !files.empty()) return files;
  }
  throw std::runtime_error(
      fmt::format("no file {} was ever read; `jobmeter job` names the file of a run", given));
}

void refuse_to_lose_facts(Database& database, const Arguments& arguments,
                          const std::vector<KnownFile>& files) {
  const auto losses = losses_from_forgetting(database, arguments.schedulers, files);
  std::ranges::for_each(losses, warn);
  if (losses.empty() || arguments.has("yes")) return;
  if (!arguments.has("dry-run"))
    throw std::runtime_error(
        "nothing was forgotten, as that could lose history for good; --yes overrides this");
  warn("so without --yes, nothing would be forgotten");
}

PolicyChange forget_named_files(Database& database, const Arguments& arguments) {
  std::vector<KnownFile> files;
  for (const std::string& given : arguments.all("file")) {
    for (const KnownFile& file : known_files(database, given)) {
      if (std::ranges::count(files, file.source_id, &KnownFile::source_id) == 0)
        files.push_back(file);
    }
  }
  refuse_to_lose_facts(database, arguments, files);
  const std::int64_t runs_before = count_runs(database);
  const ForgottenFacts all = forget_files(database, arguments.schedulers, files);
  derive_figures(database, arguments.schedulers);
  for (const Cluster& cluster : database.clusters()) {
    if (std::ranges::count(files, cluster.id, &KnownFile::cluster_id) > 0)
      forget_cluster_if_unused(database, cluster);
  }
  return {
      fmt::format("Forgot {} runs, {} node records and {} odd lines. With what other files give, "
                  "the database has {} runs; it had {}.",
                  all.runs, all.node_records, all.odd_lines, count_runs(database), runs_before)};
}

int forget(const Arguments& arguments) {
  arguments.require("file");
  Database database = open_database(arguments, Database::Access::kWrite);
  const int status = run_policy_change(database, arguments,
                                       [&] { return forget_named_files(database, arguments); });
  for (const std::string& given : arguments.all("file")) {
    if (fs::is_regular_file(given))
      warn(given + " is still there, and a reconcile that finds it will read it again");
  }
  return status;
}

}  // namespace

Command forget_command() {
  return {
      .name = "forget",
      .summary = "Take back all that was read from a file",
      .details =
          "For a file that was damaged, or read under the wrong cluster. Runs that another "
          "file has too stay,\n"
          "as that file has them. Closed invoices stay as they are, and what they lose becomes "
          "an adjustment.\n"
          "It refuses to drop what cannot be read again: runs from sacct or a pipe, and runs or "
          "node records\nof a file that is gone or no longer has them.",
      .options = {db_option(),
                  {"file", "FILE", "a log or a file of node records, as `jobmeter job` names it",
                   true},
                  {"yes", "", "also drop what cannot be read again"},
                  dry_run_option()},
      .run = forget};
}

}  // namespace jobmeter

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/pipeline/derive.h"
#include "reconciler/pipeline/ingest.h"
#include "reconciler/store/day_table.h"
#include "reconciler/store/fact_places.h"
#include "reconciler/store/node_size_store.h"
#include "reconciler/store/source_table.h"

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

PolicyChange forget_files(Database& database, const Arguments& arguments) {
  const std::int64_t runs_before = count_runs(database);
  std::map<std::int64_t, std::vector<Source>> to_read_again;
  ForgottenFacts all;
  for (const std::string& given : arguments.all("file")) {
    for (const KnownFile& file : known_files(database, given)) {
      std::ranges::copy(SourceTable(database, file.cluster_id).overlapping(file.source_id),
                        std::back_inserter(to_read_again[file.cluster_id]));
      const ForgottenFacts gone = delete_facts_of(database, file.source_id);
      all = {all.runs + gone.runs, all.node_records + gone.node_records,
             all.odd_lines + gone.odd_lines};
    }
  }
  if (all.node_records > 0) forget_learned_node_sizes(database);
  for (const Cluster& cluster : database.clusters()) {
    if (to_read_again.contains(cluster.id))
      ingest_again(database, cluster, arguments.schedulers, to_read_again[cluster.id]);
  }
  derive_figures(database, arguments.schedulers);
  for (const Cluster& cluster : database.clusters()) {
    if (to_read_again.contains(cluster.id)) forget_cluster_if_unused(database, cluster);
  }
  return {
      fmt::format("Forgot {} runs, {} node records and {} odd lines. With what other files give, "
                  "the database has {} runs; it had {}.",
                  all.runs, all.node_records, all.odd_lines, count_runs(database), runs_before)};
}

int forget(const Arguments& arguments) {
  arguments.require("file");
  Database database = open_database(arguments, Database::Access::kWrite);
  const int status =
      change_policy(database, arguments, [&] { return forget_files(database, arguments); });
  for (const std::string& given : arguments.all("file")) {
    if (fs::is_regular_file(given))
      warn(given + " is still there, and a reconcile that finds it will read it again");
  }
  return status;
}

}  // namespace

Command forget_command() {
  return {.name = "forget",
          .summary = "Take back all that was read from a file",
          .details =
              "For a file that was damaged, or read under the wrong cluster. Runs that another "
              "file has too stay,\n"
              "as that file has them. Closed invoices stay as they are, and what they lose becomes "
              "an adjustment.",
          .options = {db_option(),
                      {"file", "FILE",
                       "a log or a file of node records; it need not exist any more", true},
                      dry_run_option()},
          .run = forget};
}

}  // namespace jobmeter

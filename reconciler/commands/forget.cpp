#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/commands/usage_files.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/forgetting.h"
#include "reconciler/model/digest.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/day_summaries.h"
#include "reconciler/store/fact_places.h"
#include "reconciler/store/sources.h"
#include "reconciler/store/usage_facts.h"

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
  return {};
}

// A sentence for each file that is no longer as it was imported.
std::vector<std::string> losses_of_usage(const Database& database, const Arguments& arguments,
                                         const UsageChoice& choice) {
  std::set<std::string> losses;
  for (const UsageImport& import : imports_behind(database, choice)) {
    std::string why = import.path == "-" ? "the source was a pipe" : "the file is gone";
    try {
      if (import.path != "-" && fs::is_regular_file(import.path)) {
        if (digest_of(text_of_file(arguments, import.path, kLargestReportMb)) == import.digest)
          continue;
        why = "the file now holds something else";
      }
    } catch (const std::runtime_error&) {
      why = "the file cannot be read as it was";
    }
    losses.insert(
        fmt::format("{}: readings or amounts cannot be imported again, as {}", import.path, why));
  }
  return {losses.begin(), losses.end()};
}

void refuse_to_lose_facts(const Arguments& arguments, const std::vector<std::string>& losses) {
  std::ranges::for_each(losses, warn);
  if (losses.empty() || arguments.has("yes")) return;
  if (!arguments.has("dry-run"))
    throw std::runtime_error(
        "nothing was forgotten, as that could lose history for good; --yes overrides this");
  warn("so without --yes, nothing would be forgotten");
}

std::string forget_usage(Database& database, const std::vector<UsageChoice>& choices) {
  ForgottenUsage all;
  for (const UsageChoice& choice : choices) {
    const ForgottenUsage gone = delete_usage(database, choice);
    all = {all.readings + gone.readings, all.amounts + gone.amounts};
  }
  return fmt::format("Forgot {} and {}.", counted(all.readings, "reading"),
                     counted(all.amounts, "amount"));
}

std::string forget_logs(Database& database, const Arguments& arguments,
                        const std::vector<KnownFile>& files) {
  const std::int64_t runs_before = count_runs(database);
  const ForgottenFacts all = forget_files(database, arguments.schedulers, files);
  derive_figures(database, arguments.schedulers);
  for (const Cluster& cluster : database.clusters()) {
    if (std::ranges::count(files, cluster.id, &KnownFile::cluster_id) > 0)
      forget_cluster_if_unused(database, cluster);
  }
  return fmt::format(
      "Forgot {} runs, {} node records and {} odd lines. With what other files give, "
      "the database has {} runs; it had {}.",
      all.runs, all.node_records, all.odd_lines, count_runs(database), runs_before);
}

struct ToForget {
  std::vector<KnownFile> files;
  std::vector<UsageChoice> usage;
};

ToForget chosen_to_forget(const Database& database, const Arguments& arguments) {
  ToForget chosen;
  for (const std::string& given : arguments.all("file")) {
    const std::vector<KnownFile> files = known_files(database, given);
    for (const KnownFile& file : files) {
      if (std::ranges::count(chosen.files, file.source_id, &KnownFile::source_id) == 0)
        chosen.files.push_back(file);
    }
    const UsageChoice usage{usage_path_of(given)};
    const bool was_imported = !imports_behind(database, usage).empty();
    if (was_imported) chosen.usage.push_back(usage);
    if (was_imported || !files.empty()) continue;
    throw std::runtime_error(
        fmt::format("no file {} was ever read; `jobmeter job` names the file of a run", given));
  }
  if (const auto item = arguments.get("item")) {
    const Validity days =
        validity_of(database.calendar(), arguments.require("on"), arguments.require("on"));
    chosen.usage.push_back({std::nullopt, valid_utf8(*item), days.from, days.until});
    if (imports_behind(database, chosen.usage.back()).empty())
      throw std::runtime_error(
          fmt::format("nothing of '{}' was imported for {}", *item, arguments.require("on")));
  }
  return chosen;
}

PolicyChange forget_chosen(Database& database, const Arguments& arguments, const ToForget& chosen) {
  std::vector<std::string> losses =
      losses_from_forgetting(database, arguments.schedulers, chosen.files);
  for (const UsageChoice& usage : chosen.usage)
    std::ranges::copy(losses_of_usage(database, arguments, usage), std::back_inserter(losses));
  refuse_to_lose_facts(arguments, losses);
  std::vector<std::string> sentences;
  if (!chosen.files.empty()) sentences.push_back(forget_logs(database, arguments, chosen.files));
  if (!chosen.usage.empty()) sentences.push_back(forget_usage(database, chosen.usage));
  return {fmt::to_string(fmt::join(sentences, " "))};
}

int forget(const Arguments& arguments) {
  if (!arguments.has("item")) arguments.require("file");
  if (arguments.has("item") != arguments.has("on")) throw UsageError("--item and --on go together");
  if (arguments.has("on") && !Calendar("UTC").period(arguments.require("on")))
    throw UsageError(
        fmt::format("--on takes YYYY-MM-DD, YYYY-MM or YYYY, not '{}'", arguments.require("on")));
  Database database = open_database(arguments, Database::Access::kWrite);
  const ToForget chosen = chosen_to_forget(database, arguments);
  std::vector<std::string> logs = arguments.all("file");
  std::erase_if(logs,
                [&](const std::string& given) { return known_files(database, given).empty(); });
  const int status = run_policy_change(database, arguments,
                                       [&] { return forget_chosen(database, arguments, chosen); });
  for (const std::string& given : logs) {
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
              "an adjustment.\n"
              "It refuses to drop what cannot be read again: runs from sacct or a pipe, and runs, "
              "node records,\nreadings or amounts of a file that is gone or no longer has them.",
          .options = {db_option(),
                      {"file", "FILE",
                       "a log, a file of node records, or one that `usage import` read", true},
                      {"item", "NAME", "instead, this item's readings and amounts"},
                      {"on", "DATE", "with --item: of this day, month or year"},
                      {"yes", "", "also drop what cannot be read again"},
                      dry_run_option()},
          .run = forget};
}

}  // namespace jobmeter

#include <fmt/format.h>

#include <iostream>

#include "reconciler/commands/commands.h"
#include "reconciler/reading/log_identity.h"
#include "reconciler/store/listed_runs.h"

namespace jobmeter {
namespace {

int rewrite(const Arguments& arguments) {
  const Database database = open_database(arguments, Database::Access::kRead);

  const std::string& path = arguments.operands[0];
  FigureLookup figures(database);
  const auto corrected = [&](const Run& run) -> std::optional<std::int64_t> {
    const auto figure = figures.find(run);
    if (!figure || figure->source == Evidence::kLogged || figure->cput_s == run.logged_cput_s ||
        (figure->source == Evidence::kEstimated && !arguments.has("estimates"))) {
      return std::nullopt;
    }
    return figure->cput_s;
  };
  std::int64_t left = 0;
  try {
    Patcher patcher(std::cout);
    Input input(path, [&](std::string_view bytes) { patcher.take(bytes); });
    input.check_if_compressed();
    const Source source{.path = path,
                        .zone = database.calendar().zone_name(),
                        .field_list = arguments.get("sacct-format").value_or("")};
    const auto identity = arguments.has("scheduler")
                              ? std::nullopt
                              : identify_log(arguments.schedulers, source, input);
    if (identity && !identity->refusal.empty()) throw NotALog(identity->refusal);
    const Scheduler& scheduler = identity ? *identity->scheduler : arguments.scheduler();
    left = scheduler.log->rewrite(
        source, [&] { return input.next_line(); }, corrected, patcher);
    patcher.copy_the_rest();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
  }
  if (left > 0) {
    warn(fmt::format(
        "records left as they were, having no cput or TotalCPU of their own to correct: {}", left));
  }
  return kExitDone;
}

}  // namespace

Command rewrite_command() {
  return {"rewrite",
          "Print a log, or sacct's output, with its CPU times corrected",
          "Every other byte stays as it is. Reconcile the log first, and send the output to a new\n"
          "file outside the folders that reconcile reads.",
          {"LOG", 1, 1},
          {db_option(),
           sacct_format_option(),
           scheduler_option(),
           {"estimates", "", "put estimates in too; the log cannot mark them as such"}},
          rewrite};
}

}  // namespace jobmeter

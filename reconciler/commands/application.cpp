#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/imports/application_sheet.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/applications.h"
#include "reconciler/store/sqlite/dry_run.h"

namespace jobmeter {
namespace {

int run_application_import(const Arguments& arguments) {
  Database database = open_database(arguments, Database::Access::kWrite);
  ApplicationRules rules;
  with_sheet(arguments, application_columns(), "pattern",
             [&](const Sheet& sheet, const SheetStyle&) {
               rules = application_rules_in(sheet);
               if (arguments.has("replace")) refuse_empty_list(arguments, rules.size());
             });
  const std::int64_t read_count = std::ssize(rules);
  std::int64_t renamed_runs = 0;
  database.transaction([&] {
    std::optional<DryRun> rollback;
    if (arguments.has("dry-run")) rollback.emplace(database);
    for (const ApplicationRule& old : read_application_rules(database)) {
      if (!arguments.has("replace") &&
          std::ranges::count(rules, old.pattern, &ApplicationRule::pattern) == 0)
        rules.push_back(old);
    }
    if (rules.size() > kMostApplicationRules) {
      throw std::runtime_error(
          fmt::format("that would make over {} rules; give --replace", kMostApplicationRules));
    }
    replace_application_rules(database, rules);
    renamed_runs = name_programs_again(database);
  });
  std::cout << fmt::format(
      "Read {}, and the site now has {}. That changes the application of {}.\n",
      counted(read_count, "rule"), rules.size(), counted(renamed_runs, "run"));
  if (arguments.has("dry-run")) std::cout << kDryRunSentence << '\n';
  return kExitDone;
}

Cell hours_of_use(std::optional<std::int64_t> core_s) {
  return core_s ? Cell::decimal(static_cast<double>(*core_s) / kSecondsPerHour, 2) : Cell();
}

void list_unmatched_programs(const std::vector<ProgramUse>& uses, Format format) {
  Listing listing(std::cout, format, {"path", "application", "runs", "users", "core_hours"});
  for (const ProgramUse& use : uses) {
    if (!use.pattern)
      listing.add({use.path, use.application, use.runs, use.users, hours_of_use(use.core_s)});
  }
  listing.finish();
}

void list_application_rules(const ApplicationRules& site_rules, const std::vector<ProgramUse>& uses,
                            Format format) {
  std::map<std::string, ProgramUse> by_pattern;
  for (const ProgramUse& use : uses) {
    if (!use.pattern) continue;
    ProgramUse& sum = by_pattern[*use.pattern];
    sum.runs += use.runs;
    if (use.core_s) sum.core_s = sum.core_s.value_or(0) + *use.core_s;
  }
  Listing listing(std::cout, format, {"pattern", "application", "source", "runs", "core_hours"});
  const auto add = [&](const ApplicationRule& rule, const char* source) {
    const ProgramUse& sum = by_pattern[rule.pattern];
    listing.add({rule.pattern, rule.application, source, sum.runs,
                 hours_of_use(sum.runs > 0 ? sum.core_s : 0)});
  };
  for (const ApplicationRule& rule : site_rules) add(rule, "site");
  for (const ApplicationRule& rule : built_in_application_rules()) {
    if (std::ranges::count(site_rules, rule.pattern, &ApplicationRule::pattern) == 0)
      add(rule, "built-in");
  }
  listing.finish();
}

int run_application_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const std::vector<ProgramUse> uses =
      use_by_program(database, chosen_period(arguments, database.calendar()).value_or(kAllTime));
  arguments.has("unmatched")
      ? list_unmatched_programs(uses, format)
      : list_application_rules(read_application_rules(database), uses, format);
  return kExitDone;
}

}  // namespace

std::vector<Command> application_commands() {
  std::vector<Option> importing = import_options();
  std::erase_if(importing, [](const Option& option) {
    return option.name == "date-order" || option.name == "decimal-mark";
  });
  importing.push_back({"replace", "", "drop the rules that the file does not have"});
  importing.push_back(allow_empty_option());
  std::vector<Option> listing = period_options();
  listing.insert(
      listing.begin(),
      {db_option(), {"unmatched", "", "list the programs that no rule fits, the largest first"}});
  listing.push_back(format_option());
  return {
      {.name = "application import",
       .summary = "Read the rules that name applications from a CSV file",
       .details = "The file has the columns pattern and application. The first rule that fits "
                  "a program names it, in old runs too. The file's rules come before earlier ones.",
       .operands = {"FILE", 1, 1},
       .options = importing,
       .run = run_application_import},
      {.name = "application list",
       .summary = "List those rules, or the programs that need one",
       .details = "Each run counts once, for the program that used most of its CPU time.",
       .options = listing,
       .run = run_application_list}};
}

}  // namespace jobmeter

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/pipeline/derive.h"
#include "reconciler/pipeline/upgrade.h"
#include "reconciler/store/charge_store.h"
#include "reconciler/store/job_table.h"
#include "reconciler/store/policy_store.h"
#include "reconciler/store/settings.h"

namespace jobmeter {
namespace {

struct SiteSetting {
  Option option;
  std::string name;  // In the database.
  // Checks and stores a value, and marks or derives what follows from it.
  std::function<void(Database&, const Arguments&, const std::string& value)> change;
};

void change_zone(Database& database, const Arguments& arguments, const std::string& zone) {
  if (zone == database.calendar().zone_name()) return;
  database.set_zone(zone, std::min(closed_through(database),
                                   database.calendar().month(current_signature().time)));
  date_runs_again(database);
  // Some runs' ends are known only from the log's local times.
  for (const Cluster& cluster : database.clusters()) JobTable(database, cluster.id).mark_all();
  derive_figures(database, arguments.schedulers);
  forget_priced_days(database);
}

std::vector<SiteSetting> site_settings() {
  return {{{"timezone", "ZONE", "where days and months begin, such as Europe/Oslo"},
           kZoneSetting,
           change_zone}};
}

int show_site(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  Listing listing(std::cout, format, {"setting", "value", "set_by", "set_at"});
  for (const SiteSetting& setting : site_settings()) {
    const auto changed = last_setting_change(database, std::nullopt, setting.name);
    listing.add({setting.option.name, database.setting(setting.name),
                 changed ? Cell(changed->name) : Cell(),
                 changed ? Cell(database.calendar().date_time(changed->time)) : Cell()});
  }
  listing.finish();
  return kExitDone;
}

int set_site(const Arguments& arguments) {
  std::vector<SiteSetting> settings = site_settings();
  std::erase_if(settings,
                [&](const SiteSetting& setting) { return !arguments.has(setting.option.name); });
  if (settings.empty()) throw UsageError("name a setting to change");
  const auto access =
      arguments.has("dry-run") ? Database::Access::kWrite : Database::Access::kCreate;
  const std::string path = arguments.require("db");
  Database database =
      open_up_to_date(path, access, arguments.schedulers,
                      std::filesystem::exists(path) ? std::nullopt : arguments.get("timezone"));
  return change_policy(database, arguments, [&] {
    std::vector<std::string> sentences;
    for (const SiteSetting& setting : settings) {
      const std::string value = valid_utf8(arguments.get(setting.option.name).value());
      const auto old_value = database.setting(setting.name);
      setting.change(database, arguments, value);
      note_setting_change(database, std::nullopt, setting.name, old_value, value,
                          current_signature());
      sentences.push_back(
          fmt::format("Set {} to {}{}.", setting.option.name, value,
                      old_value && old_value != value ? ", from " + *old_value : ""));
    }
    return PolicyChange{fmt::to_string(fmt::join(sentences, " "))};
  });
}

}  // namespace

std::vector<Command> site_commands() {
  std::vector<Option> options = {db_option()};
  for (const SiteSetting& setting : site_settings()) options.push_back(setting.option);
  options.push_back(dry_run_option());
  return {
      {.name = "site show",
       .summary = "Show the site's settings, and who set them",
       .options = {db_option(), format_option()},
       .run = show_site},
      {.name = "site set",
       .summary = "Change the site's settings",
       .details =
           "A new time zone leaves closed months as they are: each keeps its runs and its days.",
       .options = options,
       .run = set_site}};
}

}  // namespace jobmeter

#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <ctime>
#include <iostream>

#include "reconciler/commands/chassis_map.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/doctor/checks.h"
#include "reconciler/commands/notice_settings.h"

namespace jobmeter {
namespace {

struct ServerCheck {
  const char* topic;
  Findings (*run)(const Examined&);
};

constexpr std::array<ServerCheck, 8> kServerChecks = {{{"database", check_database},
                                                       {"sources", check_sources},
                                                       {"timer", check_timer},
                                                       {"backups", check_backups},
                                                       {"service", check_serving},
                                                       {"mail", check_mail},
                                                       {"month end", check_month_end},
                                                       {"limits", check_limits}}};

Findings check_config(const Config& config) {
  if (config.path.empty()) {
    return {{Severity::kWarning,
             "there is no /etc/jobmeter/jobmeter.conf, which the timers and the service read",
             "copy jobmeter.conf there from the folder share/jobmeter, and edit it"}};
  }
  try {
    notice_settings_in(config);
    close_day_in(config);
    for (const char* key : {"sacct", "sync", "enforce", "qstat"}) {
      says_yes(config.keys, key);
      for (const auto& section : config.clusters) says_yes(section.second, key);
    }
    if (const std::string map = last_value(config.keys, "chassis-map"); !map.empty())
      read_chassis_map(map);
  } catch (const std::exception& error) {
    return {{Severity::kProblem, error.what(), "correct it"}};
  }
  if (struct stat file{}; stat(config.path.c_str(), &file) == 0 && S_ISREG(file.st_mode) &&
                          (file.st_mode & S_IWOTH) != 0) {
    return {{Severity::kProblem,
             fmt::format("anyone may write {}, which names programs that root runs", config.path),
             "run `chmod o-w` on it"}};
  }
  return {{Severity::kOk, config.path + " can be read"}};
}

int run_doctor(const Arguments& arguments) {
  if (!arguments.config_error.empty()) {
    print_findings(
        std::cout, "config",
        {{Severity::kProblem, arguments.config_error, "correct it; until then no command runs"}});
    return kExitFailed;
  }
  bool is_healthy = print_findings(std::cout, "config", check_config(arguments.config));
  std::optional<Database> database;
  try {
    database.emplace(open_database(arguments, Database::Access::kReadAsItIs));
  } catch (const std::exception& error) {
    print_findings(std::cout, "database",
                   {{Severity::kProblem, error.what(),
                     "see that the config's db names it, and run `jobmeter reconcile` as root; if "
                     "it is damaged, `jobmeter restore`"}});
    return kExitFailed;
  }
  const Examined site{arguments, *database, std::time(nullptr)};
  for (const auto& [topic, run] : kServerChecks) {
    Findings findings;
    try {
      findings = run(site);
    } catch (const std::exception& error) {
      findings = {{Severity::kProblem, fmt::format("cannot be checked: {}", error.what()),
                   "mend that, and run this again as root"}};
    }
    is_healthy &= print_findings(std::cout, topic, findings);
  }
  return is_healthy ? kExitDone : kExitFailed;
}

}  // namespace

Command doctor_command() {
  return {
      .name = "doctor",
      .summary = "Check the server's setup, and say how to mend what is wrong",
      .details =
          "It looks at the config, database, sources, timers, backups, service, mail and limits. "
          "It changes nothing and sends nothing. The exit status is 1 if it finds a problem.",
      .options = {db_option()},
      .run = run_doctor,
      .takes_bad_config = true};
}

}  // namespace jobmeter

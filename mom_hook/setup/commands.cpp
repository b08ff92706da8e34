#include "mom_hook/setup/commands.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <boost/program_options.hpp>
#include <iostream>

#include "common/usage_error.h"
#include "mom_hook/setup/doctor.h"
#include "mom_hook/setup/installer.h"
#include "mom_hook/setup/parts.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"
#include "parsers/text.h"

namespace jobmeter::node::setup {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpWidth = 100;

po::typed_value<std::string>* text_value(const char* name) {
  return po::value<std::string>()->value_name(name);
}

po::options_description plan_options() {
  po::options_description options("Options", kHelpWidth);
  options.add_options()("dry-run", "print the plan and change nothing");
  options.add_options()("root", text_value("DIR"), "work on the node image in DIR");
  options.add_options()("scheduler-home", text_value("DIR"),
                        "the folder with mom_priv or slurm.conf, if it is not found");
  return options;
}

// Nothing if all that was asked for is help.
std::optional<po::variables_map> parse_options(const char* command, const char* summary,
                                               po::options_description options,
                                               const std::vector<std::string>& args) {
  options.add_options()("config", text_value("FILE"), "use FILE, not /etc/jobmeter/node.conf");
  options.add_options()("help", "show this text");
  po::variables_map given;
  try {
    const int style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    const po::positional_options_description none;
    po::store(po::command_line_parser(args).options(options).positional(none).style(style).run(),
              given);
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
  if (given.count("help") == 0) return given;
  std::cout << fmt::format("Usage: jobmeter-node {} [OPTIONS]\n\n{}\n\n", command, summary)
            << options;
  return std::nullopt;
}

fs::path tidy_path(const fs::path& path) {
  if (path.empty()) throw UsageError("a path cannot be empty");
  return (fs::absolute(path) / "").lexically_normal().parent_path();
}

TargetRequest request_from(const po::variables_map& given, const std::optional<fs::path>& config,
                           const Installers& installers) {
  const auto path = [&](const char* name) -> std::optional<fs::path> {
    if (given.count(name) == 0) return std::nullopt;
    return tidy_path(given[name].as<std::string>());
  };
  TargetRequest request{.installers = installers,
                        .config_file = path("config"),
                        .scheduler_home = path("scheduler-home")};
  if (config && !request.config_file) request.config_file = tidy_path(*config);
  if (const auto root = path("root")) {
    if (!fs::is_directory(*root)) throw std::runtime_error(root->string() + " is not a folder");
    request.root = fs::canonical(*root);
  }
  if (request.root == "/" && geteuid() != 0) throw std::runtime_error("run this as root");
  return request;
}

Wishes wishes_from(const po::variables_map& given) {
  Wishes wishes{.service = given.count("no-service") == 0};
  if (given.count("routes") == 0) return wishes;
  wishes.task_route = wishes.ssh_route = Wish::kNo;
  for (const std::string_view route :
       split(given["routes"].as<std::string>(), ",", EmptyParts::kDropLast)) {
    if (trimmed(route) == "task") {
      wishes.task_route = Wish::kYes;
    } else if (trimmed(route) == "ssh") {
      wishes.ssh_route = Wish::kYes;
    } else if (trimmed(route) != "job") {
      throw UsageError(fmt::format("the routes are job, task and ssh, not '{}'", route));
    }
  }
  return wishes;
}

void carry_out(const Plan& plan, bool dry_run) {
  umask(022);  // Users must be able to reach the starter, whatever root's umask is.
  for (const Step& step : plan.steps) {
    std::cout << (dry_run ? "would " : "") << printable(step.description) << '\n' << std::flush;
    if (!dry_run) step.apply();
  }
  if (plan.steps.empty()) std::cout << "Nothing to change.\n";
  for (const std::string& note : plan.notes) std::cout << "Note: " << printable(note) << '\n';
  for (const std::string& line : plan.instructions) std::cout << printable(line) << '\n';
}

// Two at once could each take the other's wrapper for the site's script.
std::optional<FileLock> lock_out_others(const Target& target) {
  fs::path folder = target.installer->landmark(target.config);
  if (!target.has(folder)) return std::nullopt;
  if (!fs::is_directory(target.file(folder))) folder = folder.parent_path();
  return FileLock(target.file(folder), std::chrono::minutes(1));
}

void require_scheduler(const Target& target, const Installers& installers) {
  if (target.installer->is_on(target)) return;
  std::vector<std::string> names;
  for (const Installer* installer : installers) names.push_back(installer->name());
  throw std::runtime_error(fmt::format(
      "found neither {}: there is no {}. Name its folder with --scheduler-home",
      fmt::join(names, " nor "), target.file(target.installer->landmark(target.config)).string()));
}

int run_meter_trial(const po::variables_map& given, std::optional<fs::path> config_file) {
  constexpr std::int64_t kLongestTrialS = 600;
  const auto seconds =
      to_integer(given.count("seconds") > 0 ? given["seconds"].as<std::string>() : "10");
  if (!seconds || *seconds < 1 || *seconds > kLongestTrialS)
    throw UsageError(fmt::format("--seconds takes a whole number from 1 to {}", kLongestTrialS));
  if (given.count("config") > 0) config_file = tidy_path(given["config"].as<std::string>());
  const Config config = load_config(config_file, OldKeys::kRefuse);
  return examine_meters(config, std::chrono::seconds(*seconds), std::cout) ? 0 : 1;
}

}  // namespace
}  // namespace jobmeter::node::setup

namespace jobmeter::node {

int run_install(const setup::Installers& installers,
                const std::optional<std::filesystem::path>& config_file,
                const std::vector<std::string>& args) {
  using namespace setup;
  po::options_description options = plan_options();
  options.add_options()("routes", text_value("LIST"),
                        "of job, task and ssh, with commas (default: all that can be)");
  options.add_options()("no-service", "leave starting `jobmeter-node serve` to the site");
  options.add_options()("refresh", "only bring what is installed up to date");
  const auto given = parse_options(
      "install", "Sets this node up for measuring. Running jobs are not disturbed.", options, args);
  if (!given) return 0;
  std::optional<Wishes> wishes = wishes_from(*given);
  if (given->count("refresh") > 0 && given->count("routes") + given->count("no-service") > 0) {
    throw UsageError("--refresh keeps the routes and the service as they are");
  }
  const TargetRequest request = request_from(*given, config_file, installers);
  Target target = find_target(request);
  const auto lock = lock_out_others(target);
  target.program_folder = choose_program_folder(target);
  if (given->count("refresh") > 0) {
    if (is_installed_with_other_config(target)) {
      throw std::runtime_error("this node was installed with --config: give the same file");
    }
    wishes = installed_parts(target);
  }
  if (wishes) require_scheduler(target, installers);
  Plan plan = wishes ? plan_install(target, *wishes) : Plan(target);
  if (!wishes) upgrade_config(plan);  // The site may call the hooks from scripts of its own.
  try_programs(target);
  carry_out(plan, given->count("dry-run") > 0);
  return 0;
}

int run_uninstall(const setup::Installers& installers,
                  const std::optional<std::filesystem::path>& config_file,
                  const std::vector<std::string>& args) {
  using namespace setup;
  const auto given = parse_options(
      "uninstall", "Puts back what was there before install. No job fails, and the records stay.",
      plan_options(), args);
  if (!given) return 0;
  TargetRequest request = request_from(*given, config_file, installers);
  request.forgive_config = true;
  const Target target = find_target(request);
  const auto lock = lock_out_others(target);
  carry_out(plan_uninstall(target), given->count("dry-run") > 0);
  return 0;
}

int run_doctor(const setup::Installers& installers,
               const std::optional<std::filesystem::path>& config_file,
               const std::vector<std::string>& args) {
  using namespace setup;
  po::options_description options("Options", kHelpWidth);
  options.add_options()("meters",
                        "instead, load the CPUs and try the meters, frequencies and GPUs");
  options.add_options()("seconds", text_value("N"), "how long --meters reads them (default: 10)");
  const auto given = parse_options(
      "doctor", "Checks this node's installation, and says how to mend what it finds.", options,
      args);
  if (!given) return 0;
  if (given->count("meters") > 0) return run_meter_trial(*given, config_file);
  if (given->count("seconds") > 0) throw UsageError("--seconds goes with --meters");
  return examine_node(request_from(*given, config_file, installers), std::cout) ? 0 : 1;
}

}  // namespace jobmeter::node

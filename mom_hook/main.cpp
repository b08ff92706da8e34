// jobmeter-node. The command line is split by hand: after the command come a hook's arguments, in
// which a job's name may look like an option.

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/usage_error.h"
#include "mom_hook/hardware/check.h"
#include "mom_hook/runs/sample.h"
#include "mom_hook/schedulers/pbs/pbs.h"
#include "mom_hook/schedulers/slurm/slurm.h"
#include "mom_hook/schedulers/torque/torque.h"
#include "mom_hook/service/service.h"
#include "mom_hook/setup/commands.h"
#include "mom_hook/status.h"
#include "mom_hook/system/log.h"
#include "parsers/text.h"

namespace jobmeter::node {
namespace {

using ConfigFile = std::optional<std::filesystem::path>;

// Where several fit a node, the last stands. A node of any cluster may have Slurm's client.
const std::vector<SchedulerSupport>& schedulers() {
  static const std::vector all = {slurm_support(), torque_support(), pbs_support()};
  return all;
}

setup::Installers installers() {
  setup::Installers all;
  for (const SchedulerSupport& support : schedulers()) all.push_back(support.installer);
  return all;
}

Node open_node(const ConfigFile& config_file, OldKeys old_keys,
               const SchedulerSupport* support = nullptr) {
  const setup::Target here = setup::live_target(load_config(config_file, old_keys), installers());
  if (support == nullptr) {
    support = &*std::ranges::find(schedulers(), here.installer, &SchedulerSupport::installer);
  }
  return {here.config, support->scheduler(here.config)};
}

// Removes a leading "NAME VALUE" or "NAME=VALUE" from `args`, and returns the value.
std::optional<std::string> take_option(Arguments& args, const std::string& name) {
  if (args.empty() || (args[0] != name && !args[0].starts_with(name + '='))) return std::nullopt;
  const bool is_joined = args[0] != name;
  if (!is_joined && args.size() < 2) throw UsageError(name + " needs a value");
  std::string value = is_joined ? args[0].substr(name.size() + 1) : args[1];
  args.erase(args.begin(), args.begin() + (is_joined ? 1 : 2));
  return value;
}

void expect_no_more(const Arguments& args) {
  if (!args.empty()) throw UsageError("unexpected argument " + args[0]);
}

template <int (*Run)(const setup::Installers&, const ConfigFile&, const Arguments&)>
int with_installers(const ConfigFile& config_file, const Arguments& args) {
  return Run(installers(), config_file, args);
}

int run_serve(const ConfigFile& config_file, const Arguments& args) {
  expect_no_more(args);
  const Node node = open_node(config_file, OldKeys::kUpgrade);
  set_log_file(node.config.log_file);
  serve(node);
  return 0;
}

int run_sample(const ConfigFile& config_file, const Arguments& args) {
  expect_no_more(args);
  const Node node = open_node(config_file, OldKeys::kRefuse);
  log_to_stderr();
  node.store.prepare();
  take_sample(node);
  return 0;
}

int run_status(const ConfigFile& config_file, const Arguments& args) {
  Arguments rest = args;
  const std::string format = take_option(rest, "--format").value_or("table");
  expect_no_more(rest);
  const Node node = open_node(config_file, OldKeys::kRefuse);
  log_to_stderr();
  if (access(node.config.state_dir.c_str(), R_OK | X_OK) != 0 && errno != ENOENT) {
    throw errno_error("only root can see open jobs: cannot read", node.config.state_dir);
  }
  fmt::print("{}", format_status(running_totals(node), format));
  return 0;
}

int run_health_check(const ConfigFile& config_file, const Arguments& args) {
  constexpr int kNagiosUnknown = 3;  // 1 would say that the node is slow.
  try {
    const Config config = load_config(config_file, OldKeys::kRefuse);
    return run_check(config.hardware, config.state_dir, args);
  } catch (const std::exception& error) {
    fmt::print("UNKNOWN: {}\n", printable(error.what()));
    return kNagiosUnknown;
  }
}

struct Command {
  std::string_view name;
  std::function<int(const ConfigFile&, const Arguments&)> run;
  std::string_view summary;
};

// A scheduler's own hook needs no telling which scheduler this is.
Command as_command(const HookCommand& hook, const SchedulerSupport* caller) {
  const auto run = [work = hook.work, caller](const ConfigFile& config_file,
                                              const Arguments& args) {
    return run_hook([&] { return open_node(config_file, OldKeys::kUpgrade, caller); },
                    [&](const Node& node, Hook& running) { work(node, running, args); });
  };
  return {hook.name, run, hook.summary};
}

std::vector<Command> all_commands() {
  std::vector<Command> commands = {
      {"install", with_installers<run_install>, "set this node up for measuring"},
      {"uninstall", with_installers<run_uninstall>, "put back what was there before"},
      {"doctor", with_installers<run_doctor>,
       "check the installation, or with --meters the hardware"},
      {"status", run_status, "show open jobs and their usage [--format table|csv|json]"},
      {"check", run_health_check, "tell a monitoring system whether this node is slow"},
      {"serve", run_serve, "run the service"},
      {"sample", run_sample, "take one sample now, as the service does on its timer"}};
  for (const SchedulerSupport& support : schedulers()) {
    for (const HookCommand& hook : support.hooks) commands.push_back(as_command(hook, &support));
  }
  commands.push_back(as_command(
      {"ssh-session", on_ssh_session, "for jobmeter-join: an ssh session opens"}, nullptr));
  return commands;
}

std::string usage_text() {
  std::string text = "usage: jobmeter-node [--config FILE] COMMAND [ARGUMENT...]\n\n";
  for (const Command& command : all_commands()) {
    text += fmt::format("  {:19}{}\n", command.name, command.summary);
  }
  return text + fmt::format("\nFILE is {} unless given.\n", kDefaultConfigFile);
}

int dispatch(const std::string& program, Arguments args) {
  ConfigFile config_file = take_option(args, "--config");
  std::optional<std::string> name;
  for (const SchedulerSupport& support : schedulers()) {
    if (!name && support.command_of_link != nullptr) name = support.command_of_link(program);
  }
  if (!name) {
    if (args.empty()) throw UsageError("no command given");
    name = args[0];
    args.erase(args.begin());
    if (const auto after_command = take_option(args, "--config")) config_file = after_command;
  }
  if (config_file && config_file->is_relative()) {
    config_file = std::filesystem::absolute(*config_file);  // Hooks leave their folder.
  }
  const bool takes_few_options = name == "status" || name == "serve" || name == "sample";
  if (name == "--help" || name == "-h" || name == "help" ||
      (takes_few_options && args == Arguments{"--help"})) {
    fmt::print("{}", usage_text());
    return 0;
  }
  if (name == "--version") {
    fmt::print("jobmeter-node {}\n", JOBMETER_VERSION);
    return 0;
  }
  const std::vector<Command> commands = all_commands();
  const auto command = std::ranges::find(commands, *name, &Command::name);
  if (command == commands.end()) throw UsageError("there is no command called " + *name);
  return command->run(config_file, args);
}

}  // namespace
}  // namespace jobmeter::node

int main(int argc, char** argv) {
  using namespace jobmeter::node;
  umask(022);
  int status = 1;
  try {
    status = dispatch(std::filesystem::path(argv[0]).filename(), Arguments(argv + 1, argv + argc));
  } catch (const jobmeter::UsageError& error) {
    std::fprintf(stderr, "jobmeter-node: %s; see jobmeter-node --help\n",
                 jobmeter::printable(error.what()).c_str());
    status = 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "jobmeter-node: %s\n", jobmeter::printable(error.what()).c_str());
  }
  flush_log();
  return status;
}

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <cstdio>
#include <iostream>

#include "reconciler/commands/command.h"
#include "reconciler/commands/config.h"
#include "reconciler/commands/help.h"

namespace jobmeter {
namespace {

namespace po = boost::program_options;

// Takes the command's name out of `words`.
const Command& take_command(const std::vector<Command>& commands, std::vector<std::string>& words) {
  const std::string two_words = words.size() > 1 ? words[0] + " " + words[1] : "";
  for (const std::string& name : {two_words, std::string(words[0])}) {
    const auto found = std::ranges::find(commands, name, &Command::name);
    if (found == commands.end()) continue;
    words.erase(words.begin(), words.begin() + (name == two_words ? 2 : 1));
    return *found;
  }
  std::vector<std::string> family;
  for (const Command& command : commands) {
    if (command.name.starts_with(words[0] + " ")) family.push_back(command.name);
  }
  if (family.empty()) throw UsageError(fmt::format("there is no command '{}'", words[0]));
  throw UsageError(fmt::format("choose one of: {}", fmt::join(family, ", ")));
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  po::options_description known;
  known.add_options()("help,h", "")("config", po::value<std::string>());
  for (const Option& option : command.options) {
    if (option.value_name.empty()) {
      known.add_options()(option.name.c_str(), "");
    } else {
      known.add_options()(option.name.c_str(), po::value<std::string>());
    }
  }
  // Abbreviations would become part of the interface.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  Arguments arguments;
  try {
    const auto parsed = po::command_line_parser(words).options(known).style(style).run();
    for (const po::option& given : parsed.options) {
      auto& values =
          given.position_key >= 0 ? arguments.operands : arguments.options[given.string_key];
      values.insert(values.end(), given.value.begin(), given.value.end());
    }
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
  return arguments;
}

void add_config_defaults(const Command& command, Arguments& arguments) {
  Config config = read_config(arguments.get("config"));
  for (const Option& option : command.options) {
    if (option.from_config && config.contains(option.name)) {
      arguments.options.try_emplace(option.name, config[option.name]);
    }
  }
  if (arguments.operands.empty()) arguments.operands = config[command.operands.config_key];
}

void check_counts(const Command& command, const Arguments& arguments) {
  for (const Option& option : command.options) {
    if (!option.repeatable && arguments.all(option.name).size() > 1) {
      throw UsageError(fmt::format("--{} is given more than once", option.name));
    }
  }
  const Operands& wanted = command.operands;
  if (arguments.operands.size() < wanted.least) {
    throw UsageError(fmt::format("{} needs {}", command.name, wanted.usage));
  }
  if (arguments.operands.size() > wanted.most) {
    throw UsageError(fmt::format("unexpected argument '{}'", arguments.operands[wanted.most]));
  }
}

// Lets --config and --db stand before the command too.
void move_leading_options_back(std::vector<std::string>& words) {
  auto name = words.begin();
  while (name != words.end() && (name->starts_with("--config") || name->starts_with("--db"))) {
    const bool value_follows = name->find('=') == std::string::npos && name + 1 != words.end();
    name += value_follows ? 2 : 1;
  }
  std::rotate(words.begin(), name, words.end());
}

int dispatch(const std::vector<Command>& commands, const Schedulers& schedulers,
             std::vector<std::string>& words, std::string& help_hint) {
  if (words.empty()) {
    std::cerr << program_help(commands);
    return kExitUsage;
  }
  move_leading_options_back(words);
  if (words[0] == "--version") {
    std::cout << "jobmeter " JOBMETER_VERSION "\n";
    return kExitDone;
  }
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    words.erase(words.begin());
    std::cout << (words.empty() ? program_help(commands)
                                : command_help(take_command(commands, words)));
    return kExitDone;
  }
  const Command& command = take_command(commands, words);
  help_hint = fmt::format("jobmeter {} --help", command.name);
  Arguments arguments = parse_arguments(command, words);
  if (arguments.has("help")) {
    std::cout << command_help(command);
    return kExitDone;
  }
  add_config_defaults(command, arguments);
  check_counts(command, arguments);
  arguments.schedulers = schedulers;
  return command.run(arguments);
}

}  // namespace

int run_command_line(const std::vector<Command>& commands, const Schedulers& schedulers,
                     std::vector<std::string> words) {
  std::string help_hint = "jobmeter help";
  try {
    const int status = dispatch(commands, schedulers, words, help_hint);
    if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
    return status;
  } catch (const UsageError& error) {
    report_error(fmt::format("{} (see `{}`)", error.what(), help_hint));
    return kExitUsage;
  } catch (const std::exception& error) {
    report_error(error.what());
    return kExitFailed;
  }
}

}  // namespace jobmeter

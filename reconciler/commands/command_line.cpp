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

// Stands in for std::cout's buffer, and keeps the cause of the first write that failed.
class StandardOutput : public std::streambuf {
 public:
  StandardOutput() : original_(std::cout.rdbuf(this)) {}
  StandardOutput(const StandardOutput&) = delete;
  StandardOutput& operator=(const StandardOutput&) = delete;
  ~StandardOutput() override { std::cout.rdbuf(original_); }

  void finish() {
    sync();
    if (error_ != 0)
      throw std::system_error(error_, std::generic_category(), "cannot write the output");
  }

 private:
  bool went_well(bool done) {
    if (!done && error_ == 0) error_ = errno;
    return done;
  }
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    return went_well(original_->sputn(text, size) == size) ? size : 0;
  }
  int overflow(int c) override {
    return c == EOF || went_well(std::putchar(c) != EOF) ? traits_type::not_eof(c) : EOF;
  }
  int sync() override { return went_well(std::fflush(stdout) == 0) ? 0 : -1; }

  std::streambuf* original_;
  int error_ = 0;
};

// Those whose name is this word and another, such as `rate set`.
std::vector<Command> family_of(std::vector<Command> commands, const std::string& word) {
  std::erase_if(commands,
                [&](const Command& command) { return !command.name.starts_with(word + " "); });
  return commands;
}

bool is_help(const std::string& word) { return word == "help" || word == "--help" || word == "-h"; }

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
  for (const Command& command : family_of(commands, words[0])) family.push_back(command.name);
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
  try {
    arguments.config = read_config(arguments.get("config"));
  } catch (const std::runtime_error& error) {
    if (!command.takes_bad_config) throw;
    arguments.config_error = error.what();
  }
  const ConfigKeys& keys = arguments.config.keys;
  for (const Option& option : command.options) {
    if (!option.from_config || !keys.contains(option.name) || arguments.has(option.name)) continue;
    arguments.options[option.name] = keys.at(option.name);
    arguments.from_config.insert(option.name);
  }
  const std::string& key = command.operands.config_key;
  if (arguments.operands.empty() && keys.contains(key)) {
    arguments.operands = keys.at(key);
    arguments.from_config.insert(key);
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
  if (words.size() == 2 && is_help(words[0]) != is_help(words[1])) {
    const std::string& word = words[is_help(words[0]) ? 1 : 0];
    if (const auto family = family_of(commands, word);
        !family.empty() && std::ranges::count(commands, word, &Command::name) == 0) {
      std::cout << family_help(word, family);
      return kExitDone;
    }
  }
  if (is_help(words[0])) {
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
    StandardOutput output;
    const int status = dispatch(commands, schedulers, words, help_hint);
    output.finish();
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

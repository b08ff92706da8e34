#include "reconciler/commands/help.h"

#include <fmt/format.h>

#include <algorithm>

namespace jobmeter {
namespace {

std::string two_columns(const std::vector<std::pair<std::string, std::string>>& rows) {
  std::size_t width = 0;
  for (const auto& [left, right] : rows) width = std::max(width, left.size());
  std::string text;
  for (const auto& [left, right] : rows) text += fmt::format("  {:{}}  {}\n", left, width, right);
  return text;
}

std::string command_list(const std::vector<Command>& commands) {
  std::vector<std::pair<std::string, std::string>> rows;
  rows.reserve(commands.size());
  for (const Command& command : commands) rows.emplace_back(command.name, command.summary);
  return two_columns(rows);
}

}  // namespace

std::string family_help(const std::string& word, const std::vector<Command>& family) {
  return fmt::format(
      "Usage: jobmeter {0} COMMAND [OPTIONS]\n\nCommands:\n{1}\n`jobmeter {0} COMMAND --help` "
      "describes one.\n",
      word, command_list(family));
}

std::string program_help(const std::vector<Command>& commands) {
  return fmt::format(
      "Usage: jobmeter COMMAND [OPTIONS]\n\n"
      "Corrects the accounting of Torque, PBS and Slurm with what the nodes measured, and bills "
      "from the "
      "result.\n\nCommands:\n{}\n"
      "`jobmeter COMMAND --help` describes one. Exit status: 0 done, 1 failed, 2 wrong usage.\n",
      command_list(commands));
}

std::string command_help(const Command& command) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Option& option : command.options) {
    const char* const space = option.value_name.empty() ? "" : " ";
    rows.emplace_back(fmt::format("--{}{}{}", option.name, space, option.value_name), option.help);
  }
  rows.emplace_back("--config FILE", "read defaults from FILE, not /etc/jobmeter/jobmeter.conf");
  rows.emplace_back("--help", "show this text");
  const std::string& operands = command.operands.usage;
  return fmt::format("Usage: jobmeter {} [OPTIONS]{}{}\n\n{}\n\n{}{}Options:\n{}", command.name,
                     operands.empty() ? "" : " ", operands, command.summary, command.details,
                     command.details.empty() ? "" : "\n\n", two_columns(rows));
}

}  // namespace jobmeter

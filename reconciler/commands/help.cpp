#include "reconciler/commands/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace jobmeter {
namespace {

// The left column is at least `width` wide.
std::string two_columns(const std::vector<std::pair<std::string, std::string>>& rows,
                        std::size_t width = 0) {
  for (const auto& [left, right] : rows) width = std::max(width, left.size());
  std::string text;
  for (const auto& [left, right] : rows) text += fmt::format("  {:{}}  {}\n", left, width, right);
  return text;
}

std::string command_list(std::span<const Command> commands, std::size_t width = 0) {
  std::vector<std::pair<std::string, std::string>> rows;
  rows.reserve(commands.size());
  for (const Command& command : commands) rows.emplace_back(command.name, command.summary);
  return two_columns(rows, width);
}

// The commands of one task stand together.
std::string commands_by_task(const std::vector<Command>& commands) {
  std::size_t width = 0;
  for (const Command& command : commands) width = std::max(width, command.name.size());
  std::string text;
  for (auto first = commands.begin(); first != commands.end();) {
    const auto last = std::find_if(first, commands.end(),
                                   [&](const Command& one) { return one.task != first->task; });
    text += fmt::format("{}:\n{}\n", first->task, command_list({first, last}, width));
    first = last;
  }
  return text;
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
      "from the result.\n\n{}"
      "`jobmeter COMMAND --help` describes one. Exit status: 0 done, 1 failed, 2 wrong usage.\n",
      commands_by_task(commands));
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

#include "reconciler/selftest/shell.h"

#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <cstdio>
#include <system_error>

namespace jobmeter::selftest {

std::string shell_quote(std::string_view word) {
  return "'" + boost::replace_all_copy(std::string(word), "'", R"('\'')") + "'";
}

ProgramResult run_program(const std::vector<std::string>& argv, std::string_view input) {
  std::string command = "printf %s " + shell_quote(input) + " |";
  for (const std::string& word : argv) command += ' ' + shell_quote(word);
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category(), argv.front());
  ProgramResult result;
  for (int c = 0; (c = getc(pipe)) != EOF;) result.output += static_cast<char>(c);
  result.succeeded = pclose(pipe) == 0;
  if (result.output.ends_with('\n')) result.output.pop_back();
  return result;
}

}  // namespace jobmeter::selftest

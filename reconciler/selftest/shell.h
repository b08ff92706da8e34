#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jobmeter::selftest {

// `word` as one word of sh.
std::string shell_quote(std::string_view word);

struct ProgramResult {
  bool succeeded = false;
  std::string output;  // stdout and stderr, without the last newline.
};

ProgramResult run_program(const std::vector<std::string>& argv, std::string_view input = "");

}  // namespace jobmeter::selftest

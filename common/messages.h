#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// These write "jobmeter: warning: ..." and "jobmeter: ..." to stderr, safe for a terminal.
void warn(std::string_view message);
void report_error(std::string_view message);

// While a trap exists, this thread's warnings go to `caught` and not to stderr.
class WarningTrap {
 public:
  explicit WarningTrap(std::vector<std::string>& caught);
  WarningTrap(const WarningTrap&) = delete;
  WarningTrap& operator=(const WarningTrap&) = delete;
  ~WarningTrap();

 private:
  std::vector<std::string>* outer_;
};

}  // namespace jobmeter

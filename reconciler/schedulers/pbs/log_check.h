#pragma once

#include <cstdint>
#include <string>

#include "parsers/pbs/joiner.h"
#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

// Tells an accounting log, which may have mail headers or the like before its first record, from
// any other file. Throws NotALog.
class LogCheck {
 public:
  void see(const LogEntry& entry);
  void finish() const;

  bool passed() const { return passed_; }

 private:
  bool passed_ = false;
  std::int64_t stray_lines_ = 0;
  std::string refusal_;
};

}  // namespace jobmeter

#pragma once

// One line of what `sacctmgr dump` writes: `User - 'wren':DefaultAccount='physics':Fairshare=1`.

#include <optional>
#include <string_view>
#include <vector>

#include "parsers/values.h"

namespace jobmeter {

struct DumpLine {
  std::string_view title;  // Empty for a blank line or a comment.
  std::string_view name;
  std::vector<Resource> settings;  // Without their quotes.
};

std::optional<DumpLine> parse_dump_line(std::string_view line);

}  // namespace jobmeter

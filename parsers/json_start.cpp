#include "parsers/json_start.h"

#include <algorithm>

#include "parsers/text.h"

namespace jobmeter {

bool may_begin_json_export(std::string_view line) {
  const auto skip_blanks = [&] {
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t\r")));
  };
  line = without_byte_order_mark(line);
  skip_blanks();
  if (!line.starts_with('{')) return false;
  line.remove_prefix(1);
  skip_blanks();
  return line.empty() || line.starts_with("\"jobs\"") || line.starts_with("\"meta\"") ||
         line.starts_with("\"errors\"") || line.starts_with("\"warnings\"");
}

}  // namespace jobmeter

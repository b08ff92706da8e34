#pragma once

// Pages that are one file: no script, and nothing fetched.

#include <string>
#include <string_view>
#include <vector>

#include "reconciler/output/listing.h"

namespace jobmeter {

// Safe as an element's content and as a quoted attribute's value.
std::string html_text(std::string_view text);

// "1,234,567.80" of "1234567.80".
std::string with_thousands(std::string number);

std::string html_page_start(std::string_view title);
inline constexpr std::string_view kHtmlPageEnd = "</body>\n</html>\n";

// Shows the columns that have a heading.
struct HtmlTable {
  static constexpr std::string_view kEnd = "</tbody></table></div>\n";

  std::vector<Column> columns;
  std::vector<bool> numeric;

  std::string start(std::string_view style) const;
  std::string row(const std::vector<Cell>& cells) const;
};

std::string html_table(const std::vector<Column>& columns,
                       const std::vector<std::vector<Cell>>& rows, std::string_view style);

}  // namespace jobmeter

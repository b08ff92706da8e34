#include "reconciler/output/html.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/text.h"
#include "reconciler/output/page_style.h"

namespace jobmeter {

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return escaped;
}

std::string with_thousands(std::string number) {
  const std::size_t first = number.starts_with('-') ? 1 : 0;
  std::size_t at = std::min(number.find_first_not_of("0123456789", first), number.size());
  if (at < number.size() && number[at] != '.') return number;  // A date, say.
  for (; at > first + 3; at -= 3) number.insert(at - 3, ",");
  return number;
}

std::string html_page_start(std::string_view title) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
)",
                     html_text(title), kPageStyle);
}

std::string HtmlTable::start(std::string_view style) const {
  std::string html = fmt::format(R"(<div class="scroll"><table class="{}"><thead><tr>)", style);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].heading.empty()) continue;
    html += fmt::format("<th{}>{}</th>", numeric[i] ? R"( class="number")" : "",
                        html_text(columns[i].heading));
  }
  return html + "</tr></thead><tbody>\n";
}

std::string HtmlTable::row(const std::vector<Cell>& cells) const {
  constexpr std::size_t kLongestUnbroken = 20;
  std::string html = "<tr>";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].heading.empty()) continue;
    const Cell& cell = cells.at(i);
    std::string text = cell.shown.value_or(cell.kind == Cell::Kind::kUnknown ? "–" : cell.value);
    if (cell.kind == Cell::Kind::kNumber) text = with_thousands(text);
    const char* style = text.size() > kLongestUnbroken ? R"( class="long")" : "";
    html +=
        fmt::format("<td{}>{}</td>", numeric[i] ? R"( class="number")" : style, html_text(text));
  }
  return html + "</tr>\n";
}

std::string html_table(const std::vector<Column>& columns,
                       const std::vector<std::vector<Cell>>& rows, std::string_view style) {
  HtmlTable table{columns};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    table.numeric.push_back(std::ranges::any_of(
        rows, [&](const auto& row) { return row.at(i).kind == Cell::Kind::kNumber; }));
  }
  std::string html = table.start(style);
  for (const auto& row : rows) html += table.row(row);
  return html.append(HtmlTable::kEnd);
}

}  // namespace jobmeter

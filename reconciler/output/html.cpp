#include "reconciler/output/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <sstream>

#include "parsers/text.h"
#include "reconciler/output/page_style.h"

namespace jobmeter {
namespace {

// A cell may have the previous period's number too: "1200.50 (1100.00)".
std::string each_with_thousands(const std::string& text) {
  const std::size_t bracket = text.find(" (");
  if (bracket == std::string::npos || !text.ends_with(')')) return with_thousands(text);
  return fmt::format("{} ({})", with_thousands(text.substr(0, bracket)),
                     with_thousands(text.substr(bracket + 2, text.size() - bracket - 3)));
}

}  // namespace

Html::Html(std::string_view text) {
  const auto is_markup = [](char c) {
    return c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
  };
  if (std::ranges::all_of(text, [&](char c) { return c >= ' ' && c <= '~' && !is_markup(c); })) {
    markup_ = text;
    return;
  }
  for (const char c : printable(text)) {
    if (is_markup(c)) {
      markup_ += fmt::format("&#{};", static_cast<int>(c));
    } else {
      markup_ += c;
    }
  }
}

Html Html::filled(std::string_view markup, std::initializer_list<Html> values) {
  Html result;
  for (const Html& value : values) {
    const std::size_t hole = markup.find("{}");
    result.markup_.append(markup.substr(0, hole)).append(value.markup_);
    markup.remove_prefix(hole + 2);
  }
  result.markup_ += markup;
  return result;
}

std::ostream& operator<<(std::ostream& out, const Html& html) { return out << html.str(); }

std::string with_thousands(std::string number) {
  const std::size_t first = number.starts_with('-') ? 1 : 0;
  std::size_t at = std::min(number.find_first_not_of("0123456789", first), number.size());
  if (at < number.size() && number[at] != '.') return number;  // A date, say.
  for (; at > first + 3; at -= 3) number.insert(at - 3, ",");
  return number;
}

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || c == '-' || c == '.' || c == '_' || c == '~') {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

std::string plain_file_name(std::string name) {
  constexpr std::size_t kLongest = 120;
  name.resize(std::min(name.size(), kLongest));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return name;
}

std::string as_sentence(std::string message) {
  if (!message.ends_with('.')) message += '.';
  if (message[0] >= 'a' && message[0] <= 'z') message[0] += 'A' - 'a';
  return message;
}

Html html_caveats(const std::vector<std::string>& caveats) {
  Html all;
  for (const std::string& caveat : caveats)
    all += html("<p class=\"caveat\" role=\"note\">{}</p>\n", html_sentence(as_sentence(caveat)));
  return all;
}

Html html_note(const Html& text) {
  return text.empty() ? Html() : html("<p class=\"note\">{}</p>\n", text);
}

Html html_link(std::string_view url, const Html& text) {
  return html(R"(<a href="{}">{}</a>)", url, text);
}

Html html_sentence(const std::string& sentence) {
  Html all;
  std::istringstream parts(sentence);
  bool is_code = false;
  for (std::string part; std::getline(parts, part, '`'); is_code = !is_code)
    all += is_code ? html("<code>{}</code>", part) : Html(part);
  return all;
}

Html html_header(const Html& kicker, const Html& title, const Html& note, const Html& aside) {
  return html("<header><div><p class=\"kicker\">{}</p><h1>{}</h1>{}</div>{}</header>\n", kicker,
              title, html_note(note), aside);
}

Html html_section(std::string_view id, const Html& title, const Html& body,
                  std::string_view style) {
  return html("<section id=\"{}\" class=\"{}\"><h2>{}</h2>\n{}</section>\n", id, style, title,
              body);
}

const Html& page_style() {
  static const Html style = [] {
    // The lengths of bars: see length_classes().
    Html rules = html(kPageStyle);
    for (int i = 0; i <= 100; ++i) rules += html(".p{} { --percent: {}%; }\n", i, i);
    for (int i = 0; i < 10; ++i) rules += html(".t{} { --tenths: 0.{}%; }\n", i, i);
    return rules;
  }();
  return style;
}

Html html_page_start(std::string_view title, std::string_view style_url) {
  const Html style = style_url.empty() ? html(R"(<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; style-src-attr 'none'">
<style>{}</style>)",
                                              page_style())
                                       : html(R"(<link rel="stylesheet" href="{}">
<link rel="icon" href="data:,">)",
                                              style_url);
  return html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}
<title>{}</title>
</head>
<body>
)",
              style, title);
}

Html html_page_end() { return html("</body>\n</html>\n"); }

// The box takes the focus, so that a keyboard can scroll it.
Html HtmlTable::start(std::string_view style) const {
  Html headings;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].heading.empty()) continue;
    headings += numeric[i] ? html(R"(<th class="number">{}</th>)", columns[i].heading)
                           : html("<th>{}</th>", columns[i].heading);
  }
  return html(R"(<div class="scroll" tabindex="0"><table class="{}"><thead><tr>{}</tr></thead>)"
              "<tbody>\n",
              style, headings);
}

Html HtmlTable::row(const std::vector<Cell>& cells) const {
  constexpr std::size_t kLongestUnbroken = 20;
  Html all;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].heading.empty()) continue;
    const Cell& cell = cells.at(i);
    std::string text = cell.shown.value_or(cell.kind == Cell::Kind::kUnknown ? "–" : cell.value);
    if (cell.kind == Cell::Kind::kNumber) text = each_with_thousands(text);
    const Html content = cell.link.empty() ? Html(text) : html_link(cell.link, text);
    const Html label = labels_cells ? html(R"( data-label="{}")", columns[i].heading) : Html();
    if (numeric[i] || text.size() > kLongestUnbroken) {
      all += html(R"(<td class="{}"{}>{}</td>)", numeric[i] ? "number" : "long", label, content);
    } else {
      all += html("<td{}>{}</td>", label, content);
    }
  }
  return html("<tr>{}</tr>\n", all);
}

Html HtmlTable::end() { return html("</tbody></table></div>\n"); }

Html html_table(const std::vector<Column>& columns, const std::vector<std::vector<Cell>>& rows,
                std::string_view style) {
  HtmlTable table{columns, {}, style.ends_with("stacked")};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    table.numeric.push_back(std::ranges::any_of(
        rows, [&](const auto& row) { return row.at(i).kind == Cell::Kind::kNumber; }));
  }
  Html all = table.start(style);
  for (const auto& row : rows) all += table.row(row);
  return all + HtmlTable::end();
}

}  // namespace jobmeter

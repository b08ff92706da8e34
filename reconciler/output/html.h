#pragma once

// All HTML is made here. Markup can only be a literal of the program, and whatever is put into it
// is escaped unless it is Html itself. Pages have no script, and no style in their attributes.

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "reconciler/output/listing.h"

namespace jobmeter {

// Markup with kHoles holes, each written {}. A hole may stand in an element's content, or in an
// attribute's value between double quotes. Text that is known only at run time does not compile.
template <std::size_t kHoles>
struct Markup {
  consteval Markup(const char* literal) : text(literal) {
    std::size_t holes = 0;
    for (const char* at = literal; *at != '\0'; ++at) holes += at[0] == '{' && at[1] == '}' ? 1 : 0;
    if (holes != kHoles) text = there_must_be_a_value_for_each_hole();
  }
  static const char* there_must_be_a_value_for_each_hole();

  const char* text;
};

class Html {
 public:
  Html() = default;
  // These three take plain text, and escape it.
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}
  template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
  explicit Html(Integer number) : markup_(std::to_string(number)) {}

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) {
    first += second;
    return first;
  }

  bool empty() const { return markup_.empty(); }
  const std::string& str() const { return markup_; }

  template <typename... Values>
  friend Html html(Markup<sizeof...(Values)> markup, const Values&... values);

 private:
  static Html filled(std::string_view markup, std::initializer_list<Html> values);

  std::string markup_;
};

// html("<h1>{}</h1>", job_name)
template <typename... Values>
Html html(Markup<sizeof...(Values)> markup, const Values&... values) {
  return Html::filled(markup.text, {Html(values)...});
}

std::ostream& operator<<(std::ostream& out, const Html& html);

// "1,234,567.80" of "1234567.80".
std::string with_thousands(std::string number);

// For one part of a path, or a name or value of a query.
std::string url_encoded(std::string_view text);

// Only what is safe in a header and in any file system.
std::string plain_file_name(std::string name);

// With a capital and a full stop, as messages have neither.
std::string as_sentence(std::string message);

Html html_note(const Html& text);
// What the reader must know before trusting the figures below.
Html html_caveats(const std::vector<std::string>& caveats);
Html html_link(std::string_view url, const Html& text);
// Text between backticks is shown as code.
Html html_sentence(const std::string& sentence);
// A page's title, with a small line above and one below it. Either may be empty.
Html html_header(const Html& kicker, const Html& title, const Html& note, const Html& aside = {});
Html html_section(std::string_view id, const Html& title, const Html& body,
                  std::string_view style = "");

const Html& page_style();
// Without the address of a style sheet, the page has its style in it and fetches nothing.
Html html_page_start(std::string_view title, std::string_view style_url = "");
Html html_page_end();

// Shows the columns that have a heading.
struct HtmlTable {
  std::vector<Column> columns;
  std::vector<bool> numeric;
  bool labels_cells = false;  // For the style "stacked", in which a narrow window has no columns.

  Html start(std::string_view style) const;
  Html row(const std::vector<Cell>& cells) const;
  static Html end();
};

Html html_table(const std::vector<Column>& columns, const std::vector<std::vector<Cell>>& rows,
                std::string_view style = "");

}  // namespace jobmeter

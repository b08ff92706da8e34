#include "reconciler/output/paragraph.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "parsers/text.h"

namespace jobmeter {

std::string wrapped(std::string_view text, std::size_t width, std::string_view lead) {
  std::istringstream words(printable(text));
  std::string lines;
  std::string line(lead);
  for (std::string word; words >> word; line += word) {
    for (std::string more; std::ranges::count(word, '`') == 1 && words >> more;) word += " " + more;
    if (line.size() == lead.size()) continue;
    if (line.size() + word.size() < width) {
      line += ' ';
    } else {
      lines += std::exchange(line, std::string(lead.size(), ' ')) + '\n';
    }
  }
  return lines + line + '\n';
}

}  // namespace jobmeter

#include "reconciler/output/letterhead.h"

#include <fmt/format.h>

#include "parsers/text.h"
#include "reconciler/billing/payer_details.h"
#include "reconciler/output/html.h"

namespace jobmeter {
namespace {

std::string html_party(std::string_view label, std::string_view address) {
  std::vector<std::string> lines = address_lines(address);
  if (lines.empty()) return "";
  for (std::string& line : lines) line = html_text(line);
  return fmt::format("<div><p class=\"kicker\">{}</p><p>{}</p></div>", label,
                     fmt::join(lines, "<br>"));
}

std::string party_line(std::string_view label, std::string_view address) {
  if (address.empty()) return "";
  return printable(fmt::format("{:<6}{}", label, fmt::join(address_lines(address), ", "))) + '\n';
}

}  // namespace

std::string html_letterhead(const Letterhead& head, const Currency& currency) {
  const std::string parties = html_party("To", head.address) + html_party("From", head.issuer);
  return fmt::format(
      "<header><div><p class=\"kicker\">{}</p><h1>{}</h1><p class=\"note\">{}</p></div>"
      "<div class=\"due\"><p class=\"kicker\">{}</p><p>{} {}</p></div></header>\n{}",
      html_text(head.kicker), html_text(head.name), html_text(head.note), html_text(head.sum_label),
      with_thousands(currency.format(head.sum_minor)), html_text(currency.code),
      parties.empty() ? "" : fmt::format("<div class=\"parties\">{}</div>\n", parties));
}

std::string parties_text(std::string_view issuer, std::string_view address) {
  return party_line("From:", issuer) + party_line("To:", address);
}

}  // namespace jobmeter

#include "reconciler/output/letterhead.h"

#include <fmt/format.h>

#include "parsers/text.h"
#include "reconciler/billing/payer_details.h"

namespace jobmeter {
namespace {

Html html_party(std::string_view label, std::string_view address) {
  Html lines;
  for (const std::string& line : address_lines(address)) lines += html("<p>{}</p>", line);
  return lines.empty() ? lines : html(R"(<div><p class="kicker">{}</p>{}</div>)", label, lines);
}

std::string party_line(std::string_view label, std::string_view address) {
  if (address.empty()) return "";
  return printable(fmt::format("{:<6}{}", label, fmt::join(address_lines(address), ", "))) + '\n';
}

}  // namespace

Html html_letterhead(const Letterhead& head, const Currency& currency) {
  const Html parties = html_party("To", head.address) + html_party("From", head.issuer);
  const Html sum =
      html(R"(<div class="due"><p class="kicker">{}</p><p>{} {}</p></div>)", head.sum_label,
           with_thousands(currency.format(head.sum_minor)), currency.code);
  return html_header(head.kicker, head.name, head.note, sum) +
         (parties.empty() ? parties : html("<div class=\"parties\">{}</div>\n", parties));
}

std::string parties_text(std::string_view issuer, std::string_view address) {
  return party_line("From:", issuer) + party_line("To:", address);
}

}  // namespace jobmeter

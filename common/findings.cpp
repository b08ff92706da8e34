#include "common/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "parsers/text.h"

namespace jobmeter {

bool print_findings(std::ostream& out, const std::string& topic, const Findings& findings) {
  constexpr std::array kLabels = {"ok", "warning", "PROBLEM"};
  for (const Finding& finding : findings) {
    out << fmt::format("{:8} {:11} {}\n", kLabels.at(static_cast<std::size_t>(finding.severity)),
                       topic, printable(finding.text));
    if (!finding.remedy.empty())
      out << fmt::format("{:20} To mend: {}\n", "", printable(finding.remedy));
  }
  out.flush();
  return std::ranges::count(findings, Severity::kProblem, &Finding::severity) == 0;
}

}  // namespace jobmeter

#pragma once

// What the server's and the nodes' `doctor` find, and how they print it.

#include <ostream>
#include <string>
#include <vector>

namespace jobmeter {

// With a problem, something is being lost or going wrong. With a warning, it may be.
enum class Severity { kOk, kWarning, kProblem };

struct Finding {
  Severity severity = Severity::kOk;
  std::string text;
  std::string remedy;
};

using Findings = std::vector<Finding>;

// Returns false if any is a problem.
bool print_findings(std::ostream& out, const std::string& topic, const Findings& findings);

}  // namespace jobmeter

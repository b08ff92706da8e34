#pragma once

// The details of a payer that have a form of their own: cost centres, an address, a tax rate and
// labels.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/money.h"
#include "reconciler/billing/payers.h"

namespace jobmeter {

// How a list of rules shows a detail that is cleared, since an empty cell says nothing.
inline constexpr const char* kClearedDetail = "(none)";

// How a detail is stored, given the values of its option or its one cell. Throws
// std::invalid_argument.
std::string detail_value(RuleKind kind, const std::vector<std::string>& values);

// The same for labels, of which there may be several: "field=physics; funder=nsf".
std::vector<std::string> label_values(const std::vector<std::string>& values);

// An address is stored as "Physics | 1 Moon Road". A line break also separates lines.
std::vector<std::string> address_lines(std::string_view address);

struct CostCentre {
  std::string name;
  Percent share;
};

// Reads "4711=60; 4712=40", or one name. Throws std::invalid_argument unless the shares total 100.
std::vector<CostCentre> parse_cost_centres(std::string_view text);

// Shares that add up to `minor`. The cents that are left over go to the largest remainders.
std::vector<std::int64_t> split_among(const std::vector<CostCentre>& centres, std::int64_t minor);

}  // namespace jobmeter

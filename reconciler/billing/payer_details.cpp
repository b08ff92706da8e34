#include "reconciler/billing/payer_details.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <cstdlib>
#include <set>
#include <stdexcept>

#include "parsers/text.h"
#include "reconciler/model/mail_address.h"

namespace jobmeter {
namespace {

// Without the empty ones.
std::vector<std::string> trimmed_parts(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (const std::string_view part : split(text, separators))
    pieces.push_back(boost::trim_copy(std::string(part)));
  std::erase(pieces, "");
  return pieces;
}

// The name of a centre that pays all may hold a colon, as ledger codes do.
CostCentre cost_centre_in(const std::string& text, bool is_only_one) {
  const std::size_t mark = text.find_last_of("=:");
  const auto share = mark == std::string::npos
                         ? std::nullopt
                         : parse_percent(boost::trim_copy(text.substr(mark + 1)));
  const Percent all{Percent::kWhole};
  if (is_only_one && text.find_first_of("=%") == std::string::npos && share != all)
    return {text, all};
  if (!share || mark == 0) {
    throw std::invalid_argument(fmt::format("'{}' is no cost centre; write NAME=PERCENT", text));
  }
  return {boost::trim_copy(text.substr(0, mark)), *share};
}

}  // namespace

std::string detail_value(RuleKind kind, const std::vector<std::string>& values) {
  std::string text = fmt::to_string(fmt::join(values, "\n"));
  if (text == kClearedDetail) return "";
  if (kind == RuleKind::kAddress) return fmt::to_string(fmt::join(address_lines(text), " | "));
  if (kind == RuleKind::kBillingEmail)
    return fmt::to_string(fmt::join(mail_addresses_in(text), ", "));
  if (kind == RuleKind::kCostCentre) {
    std::vector<std::string> centres;
    for (const auto& [name, share] : parse_cost_centres(text)) {
      centres.push_back(fmt::format("{}={}", name, format_percent(share)));
    }
    return fmt::to_string(fmt::join(centres, "; "));
  }
  if (kind != RuleKind::kTax || text.empty()) return text;
  if (const auto percent = parse_percent(text)) return format_percent(*percent);
  throw std::invalid_argument(fmt::format("'{}' is no percentage of tax, such as 19 or 7.7", text));
}

std::vector<std::string> label_values(const std::vector<std::string>& values) {
  std::vector<std::string> labels;
  std::set<std::string> names;
  for (const std::string& text : trimmed_parts(fmt::to_string(fmt::join(values, "\n")), ";\n")) {
    const std::size_t sign = text.find('=');
    const std::string name = boost::trim_copy(text.substr(0, sign));
    const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
    if (sign == std::string::npos || name.empty() || !std::ranges::all_of(name, fits)) {
      throw std::invalid_argument(fmt::format(
          "'{}' is no label; write NAME=VALUE, with letters, digits, - and _ in the name", text));
    }
    if (!names.insert(name).second)
      throw std::invalid_argument(fmt::format("the label '{}' is given twice", name));
    labels.push_back(name + '=' + boost::trim_copy(text.substr(sign + 1)));
  }
  return labels;
}

std::vector<std::string> address_lines(std::string_view address) {
  return trimmed_parts(address, "|\n");
}

std::vector<CostCentre> parse_cost_centres(std::string_view text) {
  const std::vector<std::string> pieces = trimmed_parts(text, ";,\n");
  std::vector<CostCentre> centres;
  Percent sum;
  for (const std::string& piece : pieces) {
    centres.push_back(cost_centre_in(piece, pieces.size() == 1));
    sum.thousandths += centres.back().share.thousandths;
  }
  if (centres.empty() || sum.thousandths == Percent::kWhole) return centres;
  throw std::invalid_argument(
      fmt::format("the cost centres' shares make {}%, not 100%", format_percent(sum)));
}

std::vector<std::int64_t> split_among(const std::vector<CostCentre>& centres, std::int64_t minor) {
  const int sign = minor < 0 ? -1 : 1;  // So that a refund mirrors what it refunds.
  std::vector<std::int64_t> shares;
  std::vector<std::int64_t> remainders;
  std::int64_t left = minor;
  for (const CostCentre& centre : centres) {
    const __int128 exact = __int128{std::abs(minor)} * centre.share.thousandths;
    shares.push_back(sign * static_cast<std::int64_t>(exact / Percent::kWhole));
    remainders.push_back(static_cast<std::int64_t>(exact % Percent::kWhole));
    left -= shares.back();
  }
  for (; left != 0 && !centres.empty(); left -= sign) {
    const auto largest = std::ranges::max_element(remainders);
    shares[static_cast<std::size_t>(largest - remainders.begin())] += sign;
    *largest = -1;
  }
  return shares;
}

}  // namespace jobmeter

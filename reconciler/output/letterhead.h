#pragma once

// The top of an invoice or a statement.

#include <cstdint>
#include <string>
#include <string_view>

#include "reconciler/billing/money.h"
#include "reconciler/output/html.h"

namespace jobmeter {

struct Letterhead {
  std::string kicker;
  std::string name;
  std::string note;
  std::string sum_label;
  std::int64_t sum_minor = 0;
  std::string issuer;
  std::string address;
};

Html html_letterhead(const Letterhead& head, const Currency& currency);

// A line for the issuer and one for the address, each only if it is known.
std::string parties_text(std::string_view issuer, std::string_view address);

}  // namespace jobmeter

// A day's sums as bytes. A change to the layout needs a new kDerivationVersion.
//
// The parts of one user and payer follow each other in one value, since a row for each would take a
// year's report several times as long. Whole numbers are as in varint.h, a real number is its eight
// bytes, and a text or a list begins with its length. Figures that are 0 or unknown are left out.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "reconciler/analysis/day_sums.h"

namespace jobmeter {

void put_part(std::string& bytes, const UsePart& part);
// `part` must have its user, payer and end. Its texts will point into `bytes`. Throws if those are
// damaged.
void take_part(std::string_view& bytes, UsePart& part);

std::string encode_first_starts(const FirstStarts& starts);
void for_each_first_start(std::string_view bytes,
                          const std::function<void(std::int64_t cluster_id, std::string_view host,
                                                   std::int64_t time)>& visit);

}  // namespace jobmeter

#pragma once

// A day's profiles as one value, so that an estimate reads sixty rows and not every run of sixty
// days. It is a list of numbers as in varint.h.
// A profile is its fields in order, with the run id and end time less those of the one
// before it. A change to it needs a new kDerivationVersion.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/figures/profile.h"

namespace jobmeter {

std::string encode_profiles(std::span<const RunProfile> profiles);
std::vector<RunProfile> decode_profiles(std::string_view bytes);

}  // namespace jobmeter

#pragma once

#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

// What is wrong with the stored charges, sums and invoices, a sentence each. Empty if all is well.
std::vector<std::string> verify_billing(const Database& database);

}  // namespace jobmeter

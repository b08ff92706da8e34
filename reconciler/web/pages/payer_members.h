// A month's use of a payer and of those below it.
#pragma once

#include <string>

#include "reconciler/answers/payer_use.h"
#include "reconciler/output/html.h"
#include "reconciler/output/report_table.h"
#include "reconciler/web/route.h"

namespace jobmeter {

ReportTable members_table(const Request& request, const std::string& payer,
                          const std::string& month, const PayerUse& use);

// By member and, if there are payers below it, by payer.
Html use_sections(const Request& request, const std::string& payer, const std::string& month,
                  const PayerUse& use);

}  // namespace jobmeter

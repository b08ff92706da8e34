#pragma once

// One function for each page. web/pages/pages.cpp gives them their paths.

#include "reconciler/web/route.h"

namespace jobmeter {

Response answer_overview(const Request& request);
Response answer_jobs(const Request& request);
Response answer_job(const Request& request);
Response answer_payers(const Request& request);
Response answer_payer(const Request& request);
Response answer_reports(const Request& request);
Response answer_nodes(const Request& request);

}  // namespace jobmeter

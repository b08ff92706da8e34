#pragma once

// One function for each page. web/pages.cpp gives them their paths.

#include "reconciler/web/route.h"

namespace jobmeter {

Response answer_overview(const Visit& visit);
Response answer_jobs(const Visit& visit);
Response answer_job(const Visit& visit);
Response answer_payers(const Visit& visit);
Response answer_payer(const Visit& visit);
Response answer_reports(const Visit& visit);
Response answer_nodes(const Visit& visit);

}  // namespace jobmeter

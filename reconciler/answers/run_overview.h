// What a list of runs comes to, and which names it could be narrowed to.
#pragma once

#include <map>
#include <set>
#include <string>

#include "reconciler/answers/chosen_runs.h"

namespace jobmeter {

// By the name of a filter: "user", "payer", "account", "queue" and "cluster".
using NamesInUse = std::map<std::string, std::set<std::string, std::less<>>>;

// Notes the names of the parts that it is given. It refers to `names`.
PartVisitor name_collector(NamesInUse& names, const Payers& payers);

struct RunOverview {
  Usage total;       // Of the chosen runs.
  NamesInUse names;  // Of all the period's runs that the caller sees.
};

RunOverview overview_of_ended(ChosenRuns& runs);
RunOverview overview_of_running(const ChosenRuns& runs, std::int64_t now);

}  // namespace jobmeter

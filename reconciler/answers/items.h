#pragma once

// What items came to, and who holds the storage.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/item_report.h"
#include "reconciler/answers/chosen_runs.h"

namespace jobmeter {

// Empty if the choice has a filter that only runs can meet, such as a queue.
ItemReport item_report(const Database& database, const RunChoice& choice, Period period,
                       const ReportKeys& keys,
                       const std::optional<std::string>& only_item = std::nullopt);

// A reading or an amount, or a user's part of a fileset's reading.
struct ListedUse {
  Reading reading;
  std::optional<Cost> quantity;
  std::string payer;
  std::string part_of;  // The fileset.
};

struct UseChoice {
  std::optional<std::string> item;
  std::optional<std::string> payer;
  std::optional<Period> period;  // Without one: each item's latest readings, and all amounts.
  bool with_shares = false;
};

// By item and day. A caller of the service gets their own, and those of the payers they manage.
void for_each_listed_use(const Database& database, const UseChoice& choice,
                         const std::function<void(const ListedUse&)>& visit);

// The latest of each item: what the user holds in their own name, and in filesets.
std::vector<ListedUse> storage_of_user(const Database& database, const std::string& user);

struct StorageDay {
  std::string date;
  ItemSums sums;
};

struct PayerStorage {
  std::string item;
  std::vector<StorageDay> days;  // The last 90, up to its latest charge or today.
  // The largest first, by the latest readings. Users stand in for a fileset where they are known.
  std::vector<ListedUse> holders;
};

// Nothing for an item of which the payer held none in those days.
std::vector<PayerStorage> storage_of_payer(const Database& database, const std::string& payer);

// Sentences on what is unpriced in the period, for `close`.
std::vector<std::string> item_warnings(const Database& database, const Policy& policy,
                                       Period period);

}  // namespace jobmeter

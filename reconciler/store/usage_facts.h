#pragma once

// Readings and amounts, and the imports that brought them. Whatever changes them marks the days
// that are to be priced again.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/decision.h"
#include "reconciler/billing/items.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct UsageImport {
  std::string path;         // Absolute, or "-".
  std::int64_t digest = 0;  // Of the file's text.
  bool is_report = false;
};

struct StoredCounts {
  std::int64_t added = 0;
  std::int64_t replaced = 0;
  std::int64_t as_before = 0;
};
struct StoredUsage {
  StoredCounts readings;
  StoredCounts amounts;
  // Earlier amounts of the same path, day and owner that the file no longer has. They stay.
  std::int64_t amounts_gone = 0;
};

StoredUsage store_usage(Database& database, const UsageImport& import, const UsageRows& rows,
                        const Signature& signature);

// The kind of owner that a file system's report has given for that day, other than `kind`.
std::optional<OwnerKind> other_reported_kind(const Database& database, const std::string& item,
                                             const std::string& date, OwnerKind kind);

// The functions below are not filtered by the service's caller.

// Those that have readings or amounts, in order.
std::vector<std::string> imported_items(const Database& database);

// The last day with readings up to `date`, and the first after it. Empty if there is none.
std::string last_read_day(const Database& database, const std::string& item,
                          std::string_view date = kLastDate);
std::string next_read_day(const Database& database, const std::string& item, std::string_view date);
std::string next_amount_day(const Database& database, const std::string& item,
                            std::string_view date);

// Those that stand, in the order of their owners.
std::vector<Reading> readings_on(const Database& database, const std::string& item,
                                 const std::string& date);
std::optional<Reading> reading_of(const Database& database, const std::string& item,
                                  const std::string& date, const Owner& owner);
std::vector<Amount> amounts_on(const Database& database, const std::string& item,
                               const std::string& date);
std::vector<UserShare> user_shares(const Database& database, const std::string& item,
                                   const std::optional<std::string>& account = std::nullopt,
                                   const std::optional<std::string>& user = std::nullopt);

// All that came from one path, or all of an item from one day to another.
struct UsageChoice {
  std::optional<std::string> path;
  std::optional<std::string> item;
  std::string first_date;
  std::string last_date{kLastDate};
};

std::vector<UsageImport> imports_behind(const Database& database, const UsageChoice& choice);

struct ForgottenUsage {
  std::int64_t readings = 0;
  std::int64_t amounts = 0;
};
ForgottenUsage delete_usage(Database& database, const UsageChoice& choice);

}  // namespace jobmeter

#pragma once

// Use that is not a job. An item is what it is of, such as a file system.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/money.h"
#include "reconciler/model/names.h"

namespace jobmeter {

inline constexpr std::string_view kReservationItem = "reservation";

// A day without a reading takes the last one, if that is no older than this.
inline constexpr std::int64_t kMostCarriedDays = 7;
// For this long after an item's last reading, invoices list the days that are unpriced.
inline constexpr std::int64_t kMostListedUnreadDays = 90;

// An exbibyte. Sums of millions of these still fit into a formula.
inline constexpr std::int64_t kMostBytes = std::int64_t{1} << 60;

enum class OwnerKind : std::uint8_t { kAccount, kGroup, kPayer, kUser };
inline constexpr std::array kOwnerKindNames = {"account", "group", "payer", "user"};
template <>
inline constexpr Names kNames<OwnerKind> = kOwnerKindNames;

struct Owner {
  OwnerKind kind = OwnerKind::kGroup;
  std::string name;
  std::string group;  // A user's primary one, or empty.
};

// What an owner held on a day.
struct Reading {
  std::string item;
  std::string date;
  Owner owner;
  std::optional<std::int64_t> used_bytes;   // Nothing if it is not reliable.
  std::optional<std::int64_t> quota_bytes;  // Nothing if there is no quota, or it is not known.
  std::optional<std::int64_t> files;

  bool holds_nothing() const { return used_bytes == 0 && !quota_bytes && files.value_or(0) == 0; }
};

// A single use.
struct Amount {
  std::string item;
  std::string date;
  Owner owner;
  Cost quantity;
};

// A user's part of what a fileset holds. It is shown, and not billed.
struct UserShare {
  std::string item;
  std::string date;
  std::string account;
  std::string user;
  std::int64_t used_bytes = 0;
  std::optional<std::int64_t> files;
};

// What one file gives. No two readings are of the same item, day and owner.
struct UsageRows {
  std::vector<Reading> readings;
  std::vector<Amount> amounts;
  std::vector<UserShare> shares;  // Of one item and day.
};

}  // namespace jobmeter

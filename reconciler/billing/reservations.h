#pragma once

// Reservations, and how much of them their jobs used.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/capacity.h"

namespace jobmeter {

class Reservations {
 public:
  Reservations() = default;
  explicit Reservations(std::vector<Reservation> all);

  // In the order of their times. `period` may be a moment, with no length.
  std::span<const Reservation> named(std::string_view cluster, std::string_view name,
                                     Period period) const;
  const std::vector<Reservation>& all() const { return all_; }

 private:
  std::vector<Reservation> all_;  // By cluster, name and end.
};

// The part of a reservation that lies in one day.
struct ReservedPart {
  const Reservation* reservation = nullptr;
  Period time;
  std::int64_t used_core_s = 0;

  std::optional<std::int64_t> core_s() const;
  std::optional<std::int64_t> idle_core_s() const;
};

// A run, or a running job up to now, that names a reservation.
struct ReservedRun {
  std::string_view cluster;
  std::string_view reservation;
  Period time;
  std::int64_t core_s = 0;
};

// Cuts the reservations in a period into days, and books their runs' core time on those.
class ReservedDays {
 public:
  // `reservations` must outlive it.
  ReservedDays(const Reservations& reservations, Period period, const Calendar& calendar);

  void add(const ReservedRun& run);

  const std::map<std::string, std::vector<ReservedPart>>& by_date() const { return by_date_; }

 private:
  const Reservations& reservations_;
  Period period_;
  const Calendar& calendar_;
  std::map<std::string, std::vector<ReservedPart>> by_date_;
};

}  // namespace jobmeter

#include "reconciler/billing/reservations.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace jobmeter {
namespace {

auto place_of(const Reservation& one) {
  return std::tuple<std::string_view, std::string_view, std::int64_t>(one.cluster, one.name,
                                                                      one.time.end);
}

}  // namespace

Reservations::Reservations(std::vector<Reservation> all) : all_(std::move(all)) {
  std::ranges::stable_sort(all_, {}, place_of);
}

std::span<const Reservation> Reservations::named(std::string_view cluster, std::string_view name,
                                                 Period period) const {
  const auto first =
      std::ranges::upper_bound(all_, std::tuple(cluster, name, period.begin), {}, place_of);
  const auto beyond = std::find_if(first, all_.end(), [&](const Reservation& one) {
    return one.cluster != cluster || one.name != name ||
           one.time.begin >= std::max(period.end, period.begin + 1);
  });
  return {first, beyond};
}

std::optional<std::int64_t> ReservedPart::core_s() const {
  const auto& cores = reservation->core_count;
  return cores ? std::optional(*cores * time.length_s()) : std::nullopt;
}

std::optional<std::int64_t> ReservedPart::idle_core_s() const {
  const auto all = core_s();
  return all ? std::optional(std::max<std::int64_t>(*all - used_core_s, 0)) : std::nullopt;
}

ReservedDays::ReservedDays(const Reservations& reservations, Period period,
                           const Calendar& calendar)
    : reservations_(reservations), period_(period), calendar_(calendar) {
  for (const Reservation& reservation : reservations.all()) {
    for (const Period day : calendar.days_in(reservation.time.overlap_with(period)))
      by_date_[calendar.day(day.begin)].push_back({&reservation, day});
  }
}

void ReservedDays::add(const ReservedRun& run) {
  for (const Reservation& reservation :
       reservations_.named(run.cluster, run.reservation, run.time)) {
    const Period inside = run.time.overlap_with(reservation.time).overlap_with(period_);
    for (const Period day : calendar_.days_in(inside)) {
      std::vector<ReservedPart>& parts = by_date_.at(calendar_.day(day.begin));
      const __int128 core_s = __int128{run.core_s} * day.length_s() / run.time.length_s();
      std::int64_t& used =
          std::ranges::find(parts, &reservation, &ReservedPart::reservation)->used_core_s;
      used = static_cast<std::int64_t>(std::min<__int128>(used + core_s, INT64_MAX));
    }
  }
}

}  // namespace jobmeter

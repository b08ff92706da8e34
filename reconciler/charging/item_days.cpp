#include "reconciler/charging/item_days.h"

#include <algorithm>
#include <utility>

#include "reconciler/store/pending_items.h"
#include "reconciler/store/reservations.h"
#include "reconciler/store/usage_facts.h"

namespace jobmeter {
namespace {

// An owner who is missing from an earlier day held nothing on it.
void take_last_reliable(const Database& database, Reading& reading, const std::string& oldest) {
  for (std::string date = reading.date;
       (date = last_read_day(database, reading.item, day_before(date))) >= oldest;) {
    const Reading earlier = reading_of(database, reading.item, date, reading.owner)
                                .value_or(Reading{reading.item, date, reading.owner, 0});
    if (!earlier.used_bytes) continue;
    reading = earlier;
    return;
  }
}

}  // namespace

std::vector<Reading> readings_in_force(const Database& database, const std::string& item,
                                       const std::string& date) {
  const std::string read = last_read_day(database, item, date);
  const std::string oldest = date_of_day(day_number(date) - kMostCarriedDays);
  std::vector<Reading> readings = readings_on(database, item, read);
  for (Reading& reading : readings) {
    if (read < oldest && !reading.holds_nothing()) reading.used_bytes.reset();
    if (read >= oldest && !reading.used_bytes) take_last_reliable(database, reading, oldest);
  }
  std::erase_if(readings, [](const Reading& one) { return one.holds_nothing(); });
  return readings;
}

ItemDays::ItemDays(const Database& database, const Policy& policy, std::string first_date)
    : database_(database),
      policy_(policy),
      first_date_(std::move(first_date)),
      until_(items_priced_until(database)) {}

std::vector<ItemCharge> ItemDays::charges_on(const std::string& item, const std::string& date) {
  ItemDay day{item, date, database_.calendar().period(date).value_or(Period())};
  if (item == kReservationItem) {
    add_reservations(day);
  } else {
    add_readings(day);
    day.amounts = amounts_on(database_, item, date);
  }
  return charges_of(day, policy_);
}

void ItemDays::add_readings(ItemDay& day) const {
  const std::string read = last_read_day(database_, day.item, day.date);
  if (read.empty()) return;
  const std::int64_t age_days = day_number(day.date) - day_number(read);
  if (age_days > 0) {
    // A day that is not over may still get readings of its own.
    const std::string next = next_read_day(database_, day.item, day.date);
    const std::string last =
        std::min({day_before(next.empty() ? database_.calendar().day(until_) : next),
                  date_of_day(day_number(read) + kMostListedUnreadDays),
                  last_day_of_month(month_of(day.date))});
    if (day.date > last) return;
    if (age_days > kMostCarriedDays) {
      if (age_days > kMostCarriedDays + 1 && !day.date.ends_with("-01")) return;
      day.unread_days = 0;
      const Period gap{day.time.begin, database_.calendar().period(last).value_or(day.time).end};
      for (const Period one : database_.calendar().days_in(gap))
        day.unread_days += rate_for_item(policy_.rates, day.item, "", one.begin) != nullptr ? 1 : 0;
    }
  }
  day.readings = readings_in_force(database_, day.item, day.date);
}

void ItemDays::add_reservations(ItemDay& day) {
  if (!reserved_) {
    const Period first = database_.calendar().period(first_date_).value_or(Period());
    reserved_.emplace(reserved_days(database_, policy_.reservations, {first.begin, until_}));
  }
  const auto found = reserved_->by_date().find(day.date);
  if (found != reserved_->by_date().end()) day.reservations = found->second;
}

}  // namespace jobmeter

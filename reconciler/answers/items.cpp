#include "reconciler/answers/items.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "reconciler/charging/item_days.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/export_cursors.h"
#include "reconciler/store/item_charges.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/priced_days.h"
#include "reconciler/store/scoped_database.h"
#include "reconciler/store/usage_facts.h"

namespace jobmeter {
namespace {

struct DateSpan {
  std::string first;
  std::string last;
};

DateSpan dates_of(Period period, const Calendar& calendar) {
  period = period.overlap_with({0, kLatestTime});
  return {calendar.day(period.begin), calendar.day(period.end - 1)};
}

// A whole month gives its sums, unless `by_day`.
void for_each_item_sum(const Database& database, Period period, bool by_day,
                       const ItemChargeVisitor& visit) {
  const std::vector<std::string> items = charged_items(database);
  if (items.empty()) return;
  const auto [first, last] = dates_of(period, database.calendar());
  for (const std::string& month : charged_months(database)) {
    const std::string from = std::max(first, month + "-01");
    const std::string until = std::min(last, last_day_of_month(month));
    if (from > until) continue;
    if (!by_day && from.ends_with("-01") && until == last_day_of_month(month)) {
      std::ranges::for_each(item_sums_of(database, month), [&](ItemCharge one) { visit(one); });
      continue;
    }
    for (const std::string& item : items) for_each_item_charge(database, item, from, until, visit);
  }
}

ListedUse listed_use(const Database& database, Reading reading, std::string part_of = "") {
  const Owner whose = part_of.empty() ? reading.owner : Owner{OwnerKind::kAccount, part_of};
  const std::int64_t time = database.calendar().period(reading.date).value_or(Period()).begin;
  std::string payer(payer_of(whose, time, policy_of(database).payers));
  return {std::move(reading), std::nullopt, std::move(payer), std::move(part_of)};
}

ListedUse listed_share(const Database& database, const UserShare& share) {
  return listed_use(database,
                    {share.item,
                     share.date,
                     {OwnerKind::kUser, share.user},
                     share.used_bytes,
                     std::nullopt,
                     share.files},
                    share.account);
}

bool caller_may_see(const Database& database, const ListedUse& use) {
  const Owner& owner = use.reading.owner;
  return sees_all_of(database, use.payer) ||
         (owner.kind == OwnerKind::kUser && owner.name == database.scoped()->scope().user);
}

std::vector<ListedUse> holders_for(const Database& database, const std::string& item,
                                   const std::string& payer) {
  const std::string date = last_read_day(database, item);
  std::vector<ListedUse> holders;
  for (Reading& reading : readings_in_force(database, item, date)) {
    ListedUse own = listed_use(database, std::move(reading));
    if (own.payer != payer) continue;
    const std::size_t before = holders.size();
    if (own.reading.owner.kind == OwnerKind::kAccount) {
      for (const UserShare& share : user_shares(database, item, own.reading.owner.name)) {
        if (share.date == date) holders.push_back(listed_share(database, share));
      }
    }
    if (holders.size() == before) holders.push_back(std::move(own));
  }
  std::ranges::stable_sort(holders, std::greater(),
                           [](const ListedUse& one) { return one.reading.used_bytes; });
  return holders;
}

// The days that have a rate, and no reading that is recent enough.
std::vector<std::string> unread_days_of(const Database& database, const Policy& policy,
                                        const std::string& item, Period period) {
  const Calendar& calendar = database.calendar();
  const std::string first_read = next_read_day(database, item, "");
  std::vector<std::string> dates;
  if (first_read.empty()) return dates;
  const Period over{calendar.period(first_read).value_or(Period()).begin,
                    calendar.day_around(items_priced_until(database)).begin};
  for (const Period day : calendar.days_in(period.overlap_with(over))) {
    const std::string date = calendar.day(day.begin);
    if (rate_for_item(policy.rates, item, "", day.begin) != nullptr &&
        day_number(date) - day_number(last_read_day(database, item, date)) > kMostCarriedDays)
      dates.push_back(date);
  }
  return dates;
}

void warn_of_unasked_reservations(const Database& database, Period period,
                                  std::vector<std::string>& warnings) {
  constexpr std::int64_t kLagOfATimerS = 3600;
  const std::int64_t until = std::min(period.end, std::time(nullptr) - kLagOfATimerS);
  for (const ExportCursor& cursor : export_cursors(database)) {
    const Period asked = cursor.reservations_asked;
    if (cursor.tried_at < period.begin) continue;
    if (asked.end < until) {
      warnings.push_back(
          fmt::format("reservations may be wrong, as {} has told of them only up to {}",
                      cursor.path, database.calendar().date_time(asked.end)));
    } else if (asked.begin > std::max(period.begin, cursor.asked.begin)) {
      warnings.push_back(fmt::format(
          "reservations before {} are missing; `jobmeter reconcile --since DATE` asks {} for them",
          database.calendar().date_time(asked.begin), cursor.path));
    }
  }
}

}  // namespace

ItemReport item_report(const Database& database, const RunChoice& choice, Period period,
                       const ReportKeys& keys, const std::optional<std::string>& only_item) {
  ItemReport report(keys, choice.unit.code);
  const auto payer = choice.filter("payer");
  const auto top = choice.filter("under");
  if (choice.filters.size() > (payer ? 1U : 0U) + (top ? 1U : 0U)) return report;
  const Policy& policy = policy_of(database);
  std::map<std::string, std::int64_t> starts;  // By date.
  for_each_item_sum(database, period, report.needs_days() || top, [&](const ItemCharge& one) {
    const auto [start, is_new] = starts.try_emplace(one.date);
    if (is_new) start->second = database.calendar().period(one.date).value_or(Period()).begin;
    if (one.payer() == payer.value_or(one.payer()) && one.item == only_item.value_or(one.item) &&
        (!top || policy.payers.is_at_or_below(one.payer(), *top, start->second)))
      report.add(one, start->second, policy);
  });
  return report;
}

void for_each_listed_use(const Database& database, const UseChoice& choice,
                         const std::function<void(const ListedUse&)>& visit) {
  std::size_t count = 0;
  const auto show = [&](const ListedUse& use) {
    if (!caller_may_see(database, use) || use.payer != choice.payer.value_or(use.payer)) return;
    check_row_count(database, ++count);
    visit(use);
  };
  const auto [first, last] = dates_of(choice.period.value_or(kAllTime), database.calendar());
  for (const std::string& item : imported_items(database)) {
    if (item != choice.item.value_or(item)) continue;
    for (std::string date = choice.period ? next_read_day(database, item, day_before(first))
                                          : last_read_day(database, item);
         !date.empty() && date <= last; date = next_read_day(database, item, date)) {
      for (Reading& one : readings_on(database, item, date)) {
        if (!one.holds_nothing()) show(listed_use(database, std::move(one)));
      }
    }
    for (const UserShare& share :
         choice.with_shares ? user_shares(database, item) : std::vector<UserShare>()) {
      if (first <= share.date && share.date <= last) show(listed_share(database, share));
    }
    for (std::string date = day_before(first);
         !(date = next_amount_day(database, item, date)).empty() && date <= last;) {
      for (const Amount& amount : amounts_on(database, item, date)) {
        ListedUse use = listed_use(database, {item, date, amount.owner});
        use.quantity = amount.quantity;
        show(use);
      }
    }
  }
}

std::vector<ListedUse> storage_of_user(const Database& database, const std::string& user) {
  std::vector<ListedUse> found;
  for (const std::string& item : imported_items(database)) {
    const std::string date = last_read_day(database, item);
    const auto own = reading_of(database, item, date, {OwnerKind::kUser, user});
    if (own && !own->holds_nothing()) found.push_back(listed_use(database, *own));
    for (const UserShare& share : user_shares(database, item, std::nullopt, user)) {
      if (share.date == date) found.push_back(listed_share(database, share));
    }
  }
  return found;
}

std::vector<PayerStorage> storage_of_payer(const Database& database, const std::string& payer) {
  constexpr std::int64_t kDaysShown = 90;
  const std::string today = database.calendar().day(std::time(nullptr));
  std::vector<PayerStorage> found;
  for (const std::string& item : imported_items(database)) {
    const std::string read = last_read_day(database, item);
    if (read.empty()) continue;
    const std::int64_t last =
        std::clamp(day_number(today) - 1, day_number(read), day_number(read) + kMostCarriedDays);
    PayerStorage storage{item};
    for (std::int64_t day = last - kDaysShown + 1; day <= last; ++day) {
      StorageDay one{date_of_day(day)};
      for (const ItemCharge& charge : item_charges_on(database, item, one.date, payer))
        one.sums += charge.sums;
      if (one.sums.sized_days() > 0 || !storage.days.empty()) storage.days.push_back(one);
    }
    if (storage.days.empty()) continue;
    storage.holders = holders_for(database, item, payer);
    found.push_back(std::move(storage));
  }
  return found;
}

std::vector<std::string> item_warnings(const Database& database, const Policy& policy,
                                       Period period) {
  std::vector<std::string> warnings;
  std::set<std::string> with_gaps;
  for (const std::string& item : imported_items(database)) {
    const std::vector<std::string> dates = unread_days_of(database, policy, item, period);
    if (dates.empty()) continue;
    with_gaps.insert(item);
    warnings.push_back(fmt::format(
        "{} is unpriced on {} between {} and {}, as it had no reading for over {} days. Import "
        "those, or end its rate with --to",
        item, counted(std::ssize(dates), "day"), dates.front(), dates.back(), kMostCarriedDays));
  }
  std::map<std::pair<std::string, std::string>, std::set<std::string>>
      payers;  // By item and cause.
  for_each_item_sum(database, period, false, [&](const ItemCharge& one) {
    const Terms& terms = one.charge.terms;
    if (!is_unpriced(one) || (terms.has(kUnread) && with_gaps.contains(one.item))) return;
    const std::string cause = terms.rate_id == 0 ? "no rate was in force"
                              : terms.has(kUnread)
                                  ? "the file system's figures were unreliable"
                                  : fmt::format("a formula failed ({})", terms.faults);
    payers[{one.item, cause}].insert(one.payer());
  });
  for (const auto& [what, names] : payers) {
    warnings.push_back(fmt::format("some use of {} is unpriced, as {}: {}", what.first, what.second,
                                   first_few(std::vector(names.begin(), names.end()))));
  }
  if (policy.has_rate_for(kReservationItem))
    warn_of_unasked_reservations(database, period, warnings);
  return warnings;
}

}  // namespace jobmeter

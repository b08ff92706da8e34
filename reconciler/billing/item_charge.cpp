#include "reconciler/billing/item_charge.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace jobmeter {
namespace {

constexpr std::int64_t kHoursOfADay = 24;

// A sum is known only if all its parts are.
void add_if_known(std::optional<__int128>& sum, std::optional<std::int64_t> part) {
  sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
}

class DayPricer {
 public:
  DayPricer(const ItemDay& day, const Policy& policy)
      : day_(day),
        policy_(policy),
        rate_(rate_for_item(policy.rates, day.item, "", day.time.begin)) {
    for (const auto& [id, decision] : policy.decisions) {
      if (decision.waives_item() && !decision.revoked && decision.item == day.item &&
          decision.days.covers_day(day.date))
        waivers_.push_back(&decision);
    }
  }

  void add_readings() {
    struct Held {
      ItemFigures figures{.used_bytes = 0, .quota_bytes = 0, .files = 0};
      bool is_carried = false;
    };
    std::map<std::string_view, Held> by_payer;
    std::set<std::string_view> unread;
    for (const Reading& reading : day_.readings) {
      // Without a rate nothing is owed, so there is nothing to carry on or to miss.
      if (reading.holds_nothing() || (rate_ == nullptr && reading.date != day_.date)) continue;
      const std::string_view payer = payer_of(reading.owner, day_.time.begin, policy_.payers);
      if (!reading.used_bytes) {
        unread.insert(payer);
        continue;
      }
      Held& held = by_payer[payer];
      add_if_known(held.figures.used_bytes, reading.used_bytes);
      add_if_known(held.figures.quota_bytes, reading.quota_bytes);
      add_if_known(held.figures.files, reading.files);
      held.is_carried = held.is_carried || reading.date != day_.date;
    }
    const std::int64_t before_month = day_number(month_of(day_.date) + "-01") - 1;
    const std::int64_t month_days =
        day_number(last_day_of_month(month_of(day_.date))) - before_month;
    const std::int64_t day_of_month = day_number(day_.date) - before_month;
    for (auto& [payer, held] : by_payer) {
      ItemFigures& figures = held.figures;
      figures.seconds = kHoursOfADay * 3600;
      figures.month_days = month_days;
      figures.day_of_month = day_of_month;
      add(priced(payer, "", rate_, figures), "",
          {.read_days = held.is_carried ? 0 : 1,
           .carried_days = held.is_carried ? 1 : 0,
           .quota_days = figures.quota_bytes ? 1 : 0,
           .used_bytes = figures.used_bytes.value_or(0),
           .quota_bytes = figures.quota_bytes.value_or(0)});
    }
    for (const std::string_view payer : unread) {
      Terms terms = terms_for(payer, "", rate_);
      if (terms.status == ChargeStatus::kBilled) terms.status = ChargeStatus::kUnpriced;
      terms.flags |= kUnread;
      add({terms}, "", {.unread_days = day_.unread_days});
    }
  }

  void add_amounts() {
    for (const Amount& amount : day_.amounts) {
      add(priced(payer_of(amount.owner, day_.time.begin, policy_.payers), "", rate_,
                 {.quantity = amount.quantity}),
          "", {.uses = 1, .quantity = amount.quantity});
    }
  }

  void add_reservations() {
    for (const ReservedPart& part : day_.reservations) {
      const Reservation& reservation = *part.reservation;
      // Most sites do not charge for reservations, and miss nothing without a rate.
      const Rate* rate =
          rate_for_item(policy_.rates, day_.item, reservation.cluster, day_.time.begin);
      if (rate == nullptr) continue;
      const auto payers = payers_of(reservation, day_.time.begin, policy_.payers);
      const auto shares = std::ssize(payers);
      for (const std::string_view payer : payers) {
        Charge charge = priced(payer, reservation.name, rate,
                               {.seconds = part.time.length_s(),
                                .nodes = reservation.node_count,
                                .cores = reservation.core_count,
                                .core_s = part.core_s(),
                                .idle_core_s = part.idle_core_s(),
                                .reservation = reservation.name});
        for (Cost& result : charge.quantities.results)
          result.parts = result.parts / kPartsPerStep / shares * kPartsPerStep;
        if (std::ranges::count(payers, payer) < shares) charge.terms.flags |= kShared;
        add(charge, reservation.name,
            {.core_s = part.core_s().value_or(0) / shares,
             .idle_core_s = part.idle_core_s().value_or(0) / shares});
      }
    }
  }

  std::vector<ItemCharge> charges() && {
    std::vector<ItemCharge> all = std::move(sums_).sums();
    for (ItemCharge& one : all) one.date = day_.date;
    return all;
  }

 private:
  Terms terms_for(std::string_view payer, std::string_view name, const Rate* rate) const {
    Terms terms{.payer = std::string(payer),
                .rate_id = rate != nullptr ? rate->id : 0,
                .status = rate != nullptr ? ChargeStatus::kBilled : ChargeStatus::kUnpriced,
                .flags = policy_.site.billing.covers(day_.time.begin) ? 0U : kBeforeBilling};
    const auto waiver = std::find_if(waivers_.rbegin(), waivers_.rend(), [&](const Decision* one) {
      return (one->payer.empty() || one->payer == payer) &&
             (one->reservation.empty() || one->reservation == name);
    });
    if (waiver == waivers_.rend()) return terms;
    terms.waiver_id = (*waiver)->id;
    if (!(*waiver)->percent) terms.status = ChargeStatus::kWaived;
    return terms;
  }

  Charge priced(std::string_view payer, std::string_view name, const Rate* rate,
                const ItemFigures& figures) const {
    Charge charge{terms_for(payer, name, rate)};
    if (rate == nullptr || charge.terms.status != ChargeStatus::kBilled) return charge;
    charge.terms.payer_class = policy_.payers.class_on(payer, day_.date);
    work_out_formulas(charge, *rate,
                      {.run = no_run_, .payer_class = charge.terms.payer_class, .item = &figures});
    return charge;
  }

  void add(const Charge& charge, const std::string& name, const ItemSums& sums) {
    sums_.add({day_.item, day_.date, name, charge, sums});
  }

  const ItemDay& day_;
  const Policy& policy_;
  const Rate* rate_;
  const BillableRun no_run_{};
  std::vector<const Decision*> waivers_;  // The latest last.
  ItemMonth sums_;
};

}  // namespace

ItemSums& ItemSums::operator+=(const ItemSums& other) {
  for (const auto count :
       {&ItemSums::read_days, &ItemSums::carried_days, &ItemSums::unread_days,
        &ItemSums::quota_days, &ItemSums::uses, &ItemSums::core_s, &ItemSums::idle_core_s})
    this->*count = checked_sum(this->*count, other.*count);
  used_bytes += other.used_bytes;
  quota_bytes += other.quota_bytes;
  quantity += other.quantity;
  return *this;
}

std::string_view payer_of(const Owner& owner, std::int64_t time, const Payers& payers) {
  if (owner.kind == OwnerKind::kPayer) return payers.name_behind(owner.name);
  if (owner.kind == OwnerKind::kAccount) return payers.payer_of_account(owner.name, time);
  if (owner.kind == OwnerKind::kGroup)
    return payers.payer_of({.group = owner.name, .start_time = time}).payer;
  return payers.payer_of({.user = owner.name, .group = owner.group, .start_time = time}).payer;
}

std::vector<std::string_view> payers_of(const Reservation& reservation, std::int64_t time,
                                        const Payers& payers) {
  std::vector<std::string_view> found;
  if (!reservation.has_payer()) return found;
  BillableRun owner{.user = reservation.user, .group = reservation.group, .start_time = time};
  for (const std::string& account : reservation.accounts) {
    owner.account = account;
    // An owner may name any account, as a job's user may.
    found.push_back(owner.user.empty() ? payers.payer_of_account(account, time)
                                       : payers.payer_of(owner).payer);
  }
  if (found.empty()) found.push_back(payers.payer_of(owner).payer);
  return found;
}

std::vector<ItemCharge> charges_of(const ItemDay& day, const Policy& policy) {
  DayPricer pricer(day, policy);
  pricer.add_readings();
  pricer.add_amounts();
  pricer.add_reservations();
  return std::move(pricer).charges();
}

void ItemMonth::add(const ItemCharge& charge) {
  month_ = month_of(charge.date);
  auto& [quantities, sums] = sums_[{charge.item, charge.charge.terms, charge.name}];
  quantities += charge.charge.quantities;
  sums += charge.sums;
}

std::vector<ItemCharge> ItemMonth::sums() && {
  std::vector<ItemCharge> all;
  all.reserve(sums_.size());
  while (!sums_.empty()) {
    auto entry = sums_.extract(sums_.begin());
    auto& [item, terms, name] = entry.key();
    all.push_back({std::move(item),
                   month_,
                   std::move(name),
                   {std::move(terms), entry.mapped().first},
                   entry.mapped().second});
  }
  return all;
}

void append_charges(std::vector<Charge>& charges, std::span<const ItemCharge> items) {
  for (const ItemCharge& one : items) charges.push_back(one.charge);
}

bool is_unpriced(const ItemCharge& charge) {
  const Terms& terms = charge.charge.terms;
  return terms.status == ChargeStatus::kUnpriced || !terms.faults.empty();
}

}  // namespace jobmeter

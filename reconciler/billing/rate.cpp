#include "reconciler/billing/rate.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "reconciler/billing/items.h"

namespace jobmeter {
namespace {

const Rate* most_specific_rate(std::span<const Rate> rates, std::string_view item,
                               std::string_view cluster, std::string_view queue,
                               std::int64_t time) {
  const auto rank = [](const Rate& rate) {
    return std::tuple(!rate.queue.empty(), !rate.cluster.empty(), rate.validity.period.begin);
  };
  const Rate* best = nullptr;
  for (const Rate& rate : rates) {
    const bool applies = !rate.removed && rate.validity.covers(time) && rate.item == item &&
                         (rate.cluster.empty() || rate.cluster == cluster) &&
                         (rate.queue.empty() || rate.queue == queue);
    if (applies && (best == nullptr || rank(rate) > rank(*best))) best = &rate;
  }
  return best;
}

}  // namespace

std::string RateCharge::text(const Currency& currency) const {
  return fmt::format("{} = {}", unit(currency), formula.text());
}

void Rate::add_price(Measure measure, Price price) {
  charges.push_back(
      {Formula(fmt::format("money = {} * {}", format_price(price), kMeasureVariables[measure])),
       measure, price});
  used_measures[measure] = true;
}

void Rate::add_formula(Formula formula) {
  uses_threads = uses_threads || formula.uses("threads_per_core");
  for (const Measure measure : kMeasures)
    used_measures[measure] = uses(measure) || formula.uses(kMeasureVariables[measure]);
  uses_node_class = uses_node_class || formula.uses("node_class");
  const auto earlier = std::ranges::count(charges, std::optional<Measure>(), &RateCharge::measure);
  charges.push_back({.formula = std::move(formula), .slot = static_cast<std::size_t>(earlier)});
}

std::optional<Price> Rate::price(Measure measure) const {
  const auto found = std::ranges::find(charges, std::optional(measure), &RateCharge::measure);
  return found == charges.end() ? std::nullopt : std::optional(found->price);
}

bool Rate::names(std::string_view variable) const {
  return std::ranges::any_of(charges,
                             [&](const RateCharge& part) { return part.formula.uses(variable); });
}

Subject Rate::subject() const {
  if (item.empty()) return Subject::kRun;
  return item == kReservationItem ? Subject::kReservation : Subject::kItem;
}

bool Rate::has_formula() const {
  return std::ranges::any_of(charges, [](const RateCharge& charge) { return !charge.measure; });
}

bool Rate::charges_in(std::string_view unit, const Currency& currency) const {
  return std::ranges::any_of(
      charges, [&](const RateCharge& charge) { return charge.unit(currency) == unit; });
}

const Rate* rate_for(std::span<const Rate> rates, std::string_view cluster, std::string_view queue,
                     std::int64_t start_time) {
  return most_specific_rate(rates, "", cluster, queue, start_time);
}

const Rate* rate_for_item(std::span<const Rate> rates, std::string_view item,
                          std::string_view cluster, std::int64_t time) {
  return most_specific_rate(rates, item, cluster, "", time);
}

bool charges_reservations_whole(std::span<const Rate> rates, std::string_view cluster,
                                std::int64_t time) {
  const Rate* rate = rate_for_item(rates, kReservationItem, cluster, time);
  return rate != nullptr && !rate->names("idle_core_hours");
}

std::string describe(const Rate& rate) {
  std::string text = fmt::format("rate {}: ", rate.id);
  if (!rate.item.empty()) text += fmt::format("item {}, ", rate.item);
  if (!rate.cluster.empty()) text += fmt::format("cluster {}, ", rate.cluster);
  if (!rate.queue.empty()) text += fmt::format("queue {}, ", rate.queue);
  if (rate.whole_node) text += "whole nodes, ";
  text += "from " + rate.validity.from;
  if (!rate.validity.until.empty()) text += " to " + rate.validity.until;
  return text;
}

}  // namespace jobmeter

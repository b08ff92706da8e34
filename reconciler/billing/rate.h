#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/formula/formula.h"
#include "reconciler/billing/money.h"

namespace jobmeter {

inline constexpr std::size_t kMostFormulas = 6;

// One thing that a rate charges for.
struct RateCharge {
  Formula formula;
  // `--core-hour 0.03` is the formula `0.03 * core_hours`, in money. Being a price times a count,
  // it is worked out from the sum of many runs' counts.
  std::optional<Measure> measure;
  Price price;
  // Any other formula is worked out for each run, and its result kept at this index of
  // Quantities::results.
  std::size_t slot = 0;

  const std::string& unit(const Currency& currency) const {
    return measure ? currency.code : formula.unit();
  }
  // "SU = cores * hours"
  std::string text(const Currency& currency) const;
  bool operator==(const RateCharge&) const = default;
};

// A stored rate never changes, as closed invoices cite it. A new one takes its place.
struct Rate {
  std::int64_t id = 0;
  Validity validity;
  std::string cluster;  // Empty for all.
  std::string queue;    // Empty for all.
  std::string item;     // Empty for runs.
  std::vector<RateCharge> charges;
  bool whole_node = false;
  bool bill_estimates = false;
  bool bill_unfinished = false;
  bool removed = false;
  bool is_since_closing = false;  // Of an item: it was set after the last month was closed.
  // These follow from the charges, and are asked for each run.
  PerMeasure<bool> used_measures{};
  bool uses_node_class = false;
  bool uses_threads = false;

  void add_price(Measure measure, Price price);
  void add_formula(Formula formula);  // Up to kMostFormulas.

  std::optional<Price> price(Measure measure) const;
  bool uses(Measure measure) const { return used_measures[measure]; }
  bool names(std::string_view variable) const;  // In any of its formulas.
  Subject subject() const;
  bool has_formula() const;
  bool charges_in(std::string_view unit, const Currency& currency) const;

  bool operator==(const Rate&) const = default;
};

// Of the rates in force at `start_time`, the most specific: a rate for the queue beats one for the
// cluster, which beats a general one. Among equals, the one that began last.
const Rate* rate_for(std::span<const Rate> rates, std::string_view cluster, std::string_view queue,
                     std::int64_t start_time);

// The same among an item's rates. Only reservations have a cluster.
const Rate* rate_for_item(std::span<const Rate> rates, std::string_view item,
                          std::string_view cluster, std::int64_t time);

// Whether reservations are charged for all of their time, and not just for what is idle.
bool charges_reservations_whole(std::span<const Rate> rates, std::string_view cluster,
                                std::int64_t time);

// "rate 3: queue gpu, from 2026-01-01"
std::string describe(const Rate& rate);

}  // namespace jobmeter

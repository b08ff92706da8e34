#pragma once

// The names that a formula may use.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/fraction.h"
#include "reconciler/billing/money.h"
#include "reconciler/billing/payers.h"

namespace jobmeter {

// What a rate is for. Each has its own names.
enum class Subject : std::uint8_t { kRun, kItem, kReservation };

// Of a payer's readings on a day, of an amount, or of a reservation's part of a day.
struct ItemFigures {
  std::optional<__int128> used_bytes;
  std::optional<__int128> quota_bytes;
  std::optional<__int128> files;
  std::optional<Cost> quantity;
  std::optional<std::int64_t> seconds;
  std::optional<std::int64_t> month_days;
  std::int64_t day_of_month = 1;
  std::optional<std::int64_t> nodes;
  std::optional<std::int64_t> cores;
  std::optional<std::int64_t> core_s;
  std::optional<std::int64_t> idle_core_s;
  std::string_view reservation;
};

// How much of each resource a run used, to work out what the rest cost.
struct UsedParts {
  Fraction cores{1};
  Fraction gpus{1};
  Fraction memory{1};
  bool has_gpus = false;

  // The part that a variable or a requested resource of that name goes by.
  Fraction of(std::string_view name) const;
};

struct FormulaInput {
  const BillableRun& run;
  PerMeasure<std::optional<std::int64_t>> counts;  // Seconds and joules, as they are billed.
  std::string_view payer_class;
  std::optional<std::string_view> node_class;
  const ItemFigures* item = nullptr;  // Set unless the subject is a run.
  // If set, the names behind the run's pseudonyms.
  const Payers* pseudonyms = nullptr;
  const UsedParts* used_parts = nullptr;  // If set, resources count only with those parts.
};

// Either `number` or `text` is set. The function returns nothing where the value is unknown.
struct Variable {
  using Number = std::optional<Fraction>;
  using Text = std::optional<std::string_view>;

  std::string_view name;
  Number (*number)(const FormulaInput&) = nullptr;
  Text (*text)(const FormulaInput&) = nullptr;
};

std::span<const Variable> formula_variables(Subject subject);

// The variable that stands for each measure's count.
inline constexpr PerMeasure<const char*> kMeasureVariables = {"core_hours", "cpu_hours",
                                                              "gpu_hours", "kwh"};

// A requested resource as a number: sizes in bytes, durations in seconds, true as 1, empty as 0.
std::optional<Fraction> resource_number(std::string_view value);

}  // namespace jobmeter

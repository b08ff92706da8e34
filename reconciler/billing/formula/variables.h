#pragma once

// The names that a formula may use.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/fraction.h"
#include "reconciler/billing/money.h"

namespace jobmeter {

struct FormulaInput {
  const BillableRun& run;
  PerMeasure<std::optional<std::int64_t>> counts;  // Seconds and joules, as they are billed.
  std::string_view payer_class;
  std::optional<std::string_view> node_class;
};

// Either `number` or `text` is set. The function returns nothing where the value is unknown.
struct Variable {
  using Number = std::optional<Fraction>;
  using Text = std::optional<std::string_view>;

  std::string_view name;
  Number (*number)(const FormulaInput&) = nullptr;
  Text (*text)(const FormulaInput&) = nullptr;
};

std::span<const Variable> formula_variables();

// The variable that stands for each measure's count.
inline constexpr PerMeasure<const char*> kMeasureVariables = {"core_hours", "cpu_hours",
                                                              "gpu_hours", "kwh"};

// A requested resource as a number: sizes in bytes, durations in seconds, true as 1, empty as 0.
std::optional<Fraction> resource_number(std::string_view value);

}  // namespace jobmeter

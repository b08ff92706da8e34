#include "reconciler/billing/formula/variables.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>

#include "parsers/values.h"
#include "reconciler/model/units.h"

namespace jobmeter {
namespace {

using Input = const FormulaInput&;

Variable::Number divided(std::optional<std::int64_t> count, std::int64_t divisor) {
  return count ? Variable::Number({*count, divisor}) : std::nullopt;
}

// After a node release, `total` over the walltime is less than what the run held at first.
Variable::Number mean_given(Input in, std::optional<std::int64_t> given,
                            std::optional<std::int64_t> total) {
  const std::int64_t walltime_s = in.run.walltime_s;
  const bool steady =
      !total || walltime_s <= 0 || (given && __int128{*given} * walltime_s == *total);
  return steady ? divided(given, 1) : divided(total, walltime_s);
}

Variable::Number memory_gb(Input in) {
  if (!in.run.memory_kib_s || in.run.walltime_s <= 0) return divided(in.run.memory_bytes, 1 << 30);
  return Fraction{*in.run.memory_kib_s, __int128{in.run.walltime_s} << 20};
}

template <Measure kMeasure>
Variable::Number billed_count(Input in) {
  return divided(in.counts[kMeasure], kCountsPerUnit[kMeasure]);
}

template <auto kField>
Variable::Text run_text(Input in) {
  return in.run.*kField;
}

// A formula that spells a name still knows it when it is erased.
template <auto kField>
Variable::Text name_text(Input in) {
  return in.pseudonyms != nullptr ? in.pseudonyms->name_behind(in.run.*kField) : in.run.*kField;
}

Variable::Text outcome_text(Input in) {
  return in.run.outcome ? Variable::Text(name_of(*in.run.outcome)) : std::nullopt;
}

Variable::Text gpu_type_text(Input in) {
  return in.run.gpu_type.empty() && in.run.gpu_count > 0 ? Variable::Text() : in.run.gpu_type;
}

Variable::Text class_text(Input in) { return in.payer_class; }

template <auto kField, std::int64_t kDivisor = 1>
Variable::Number item_number(Input in) {
  const auto& count = in.item->*kField;
  return count ? Variable::Number({*count, kDivisor}) : std::nullopt;
}

Variable::Number item_months(Input in) {
  return in.item->month_days ? Variable::Number({1, *in.item->month_days}) : std::nullopt;
}

// An amount has six decimals at most.
Variable::Number item_quantity(Input in) {
  constexpr std::int64_t kMillion = 1'000'000;
  if (!in.item->quantity) return std::nullopt;
  return Fraction{in.item->quantity->parts / (Cost::kPartsPerUnit / kMillion), kMillion};
}

constexpr auto kItemVariables = std::to_array<Variable>({
    {"used_tb", item_number<&ItemFigures::used_bytes, kBytesPerTb>},
    {"quota_tb", item_number<&ItemFigures::quota_bytes, kBytesPerTb>},
    {"used_tib", item_number<&ItemFigures::used_bytes, kBytesPerTib>},
    {"quota_tib", item_number<&ItemFigures::quota_bytes, kBytesPerTib>},
    {"files", item_number<&ItemFigures::files>},
    {"hours", item_number<&ItemFigures::seconds, 3600>},
    {"months", item_months},
    {"quantity", item_quantity},
    {"payer_class", nullptr, class_text},
});

constexpr auto kReservationVariables = std::to_array<Variable>({
    {"nodes", item_number<&ItemFigures::nodes>},
    {"cores", item_number<&ItemFigures::cores>},
    {"hours", item_number<&ItemFigures::seconds, 3600>},
    {"core_hours", item_number<&ItemFigures::core_s, 3600>},
    {"idle_core_hours", item_number<&ItemFigures::idle_core_s, 3600>},
    {"reservation", nullptr, [](Input in) { return Variable::Text(in.item->reservation); }},
    {"payer_class", nullptr, class_text},
});

constexpr auto kRunVariables = std::to_array<Variable>({
    {"hours", [](Input in) { return divided(in.run.walltime_s, 3600); }},
    {"requested_hours", [](Input in) { return divided(in.run.requested_walltime_s, 3600); }},
    {"cores", [](Input in) { return mean_given(in, in.run.core_count, in.run.core_s); }},
    {"threads_per_core", [](Input in) { return divided(in.run.threads_per_core, 1); }},
    {"nodes", [](Input in) { return mean_given(in, in.run.node_count, in.run.node_s); }},
    {"gpus", [](Input in) { return mean_given(in, in.run.gpu_count, in.run.gpu_s); }},
    {"memory_gb", memory_gb},
    {kMeasureVariables[kCoreHour], billed_count<kCoreHour>},
    {kMeasureVariables[kCpuHour], billed_count<kCpuHour>},
    {kMeasureVariables[kGpuHour], billed_count<kGpuHour>},
    {kMeasureVariables[kKwh], billed_count<kKwh>},
    {"exit_status", [](Input in) { return divided(in.run.exit_status, 1); }},
    {"queue", nullptr, run_text<&BillableRun::queue>},
    {"qos", nullptr, run_text<&BillableRun::qos>},
    {"user", nullptr, name_text<&BillableRun::user>},
    {"account", nullptr, name_text<&BillableRun::account>},
    {"outcome", nullptr, outcome_text},
    {"gpu_type", nullptr, gpu_type_text},
    {"reservation", nullptr, run_text<&BillableRun::reservation>},
    {"payer_class", nullptr, class_text},
    {"node_class", nullptr, [](Input in) { return in.node_class; }},
});

}  // namespace

Fraction UsedParts::of(std::string_view name) const {
  constexpr std::array kOfCores = {"cores", "core_hours", "nodes", "ncpus",
                                   "cpu",   "nodect",     "node"};
  // Slurm's weights are not known here. A GPU's usually outweighs its cores'.
  if (name == "billing") return has_gpus ? gpus : cores;
  if (name == "gpus" || name == "gpu_hours" || name == "ngpus" || name.starts_with("gres/gpu"))
    return gpus;
  if (name == "memory_gb" || name == "mem") return memory;
  return std::ranges::count(kOfCores, name) > 0 ? cores : Fraction{1};
}

std::span<const Variable> formula_variables(Subject subject) {
  if (subject == Subject::kItem) return kItemVariables;
  if (subject == Subject::kReservation) return kReservationVariables;
  return kRunVariables;
}

std::optional<Fraction> resource_number(std::string_view value) {
  if (const auto number = parse_fraction(value)) return number;
  if (const auto bytes = parse_size(value)) return Fraction{*bytes};
  if (const auto seconds = parse_duration(value)) return Fraction{*seconds};
  if (value.empty() || boost::iequals(value, "false")) return Fraction();
  return boost::iequals(value, "true") ? std::optional(Fraction{1}) : std::nullopt;
}

}  // namespace jobmeter

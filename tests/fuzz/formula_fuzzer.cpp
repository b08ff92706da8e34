// Any bytes, as a charge: through the grammar and the types, to a result for two runs and two
// items.

#include <cstdlib>
#include <limits>

#include "parsers/formula.h"
#include "reconciler/billing/formula/formula.h"

namespace jobmeter {
namespace {

void check_charge(std::string_view text, Subject subject,
                  std::initializer_list<FormulaInput> inputs) try {
  const Formula formula(text, subject);
  const Formula stored(formula.unit() + "=" + std::string(formula.text()), subject);
  for (const FormulaInput& input : inputs) {
    const auto [amount, fault] = formula.evaluate(input);
    if (amount.has_value() != fault.empty() || amount.value_or(Cost()) < Cost()) std::abort();
    if (stored.evaluate(input).amount != amount || formula.filled_in(input).empty()) std::abort();
  }
} catch (const FormulaError& error) {
  if (!error.shown_in(text).back().ends_with('^')) std::abort();
}

}  // namespace
}  // namespace jobmeter

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobmeter;
  constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const RequestedResources resources = {{"priority", "high"}, {"mem", "4gb"}, {"n", "-1e30"}};
  const BillableRun unknown;
  const BillableRun extreme{.queue = "R7",
                            .walltime_s = 7,
                            .exit_status = -kHuge,
                            .node_count = 0,
                            .core_count = kHuge,
                            .gpu_count = 3,
                            .memory_bytes = kHuge,
                            .requested = [&] { return &resources; }};
  check_charge(text, Subject::kRun, {{unknown}, {extreme, {1, kHuge, 0, 5}}});
  const ItemFigures none;
  const ItemFigures vast{.used_bytes = __int128{kHuge} << 20,
                         .quota_bytes = 0,
                         .files = 1,
                         .seconds = 86400,
                         .month_days = 31,
                         .day_of_month = 31,
                         .core_s = kHuge,
                         .idle_core_s = 0};
  for (const Subject subject : {Subject::kItem, Subject::kReservation})
    check_charge(text, subject, {{.run = unknown, .item = &none}, {.run = unknown, .item = &vast}});
  return 0;
}

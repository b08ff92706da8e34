// Any bytes, as a charge: through the grammar and the types, to a result for two runs.

#include <cstdlib>
#include <limits>

#include "parsers/formula.h"
#include "reconciler/billing/formula/formula.h"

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
  try {
    const Formula formula(text);
    const Formula stored(formula.unit() + "=" + std::string(formula.text()));
    for (const FormulaInput& input :
         {FormulaInput{unknown}, FormulaInput{extreme, {1, kHuge, 0, 5}}}) {
      const auto [amount, fault] = formula.evaluate(input);
      if (amount.has_value() != fault.empty() || amount.value_or(Cost()) < Cost()) std::abort();
      if (stored.evaluate(input).amount != amount || formula.filled_in(input).empty()) std::abort();
    }
  } catch (const FormulaError& error) {
    if (!error.shown_in(text).back().ends_with('^')) std::abort();
  }
  return 0;
}

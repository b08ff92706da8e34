// Any text, as a CSV file of readings and amounts.

#include "parsers/text.h"
#include "reconciler/imports/usage_sheet.h"
#include "support/quota_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobmeter;
  UsageRows rows;
  try {
    const std::string text = valid_utf8({reinterpret_cast<const char*>(data), size});
    rows = usage_in(read_sheet(text, usage_columns(), {"used_bytes", "quantity"}), {}, {}).rows;
  } catch (const std::runtime_error&) {
    return 0;
  }
  check_readings(rows.readings);
  for (const Reading& one : rows.readings) {
    if (!one.used_bytes || !is_day_of_use(one.date)) std::abort();
  }
  for (const Amount& one : rows.amounts) {
    if (one.quantity < Cost() || !is_day_of_use(one.date) || !fault_in_item_name(one.item).empty())
      std::abort();
  }
  return 0;
}

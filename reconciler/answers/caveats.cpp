#include "reconciler/answers/caveats.h"

#include <fmt/format.h>

#include "reconciler/answers/missing_input.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/held_back_runs.h"
#include "reconciler/store/priced_days.h"

namespace jobmeter {

Caveats caveats_on_runs(const Database& database, Period period, std::string_view effect) {
  Caveats caveats = unread_file_warnings(database, period);
  if (has_pending_prices(database)) {
    caveats.insert(caveats.begin(),
                   fmt::format("a reconcile is under way or was interrupted, so {}", effect));
  }
  return caveats;
}

Caveats caveats_on_upgrade(const Database& database) {
  const std::vector<std::string> months = held_back_months(database);
  if (months.empty()) return {};
  return {fmt::format(
      "an upgrade's changes to {} are held back; `jobmeter accept --upgrade --dry-run` shows them",
      first_few(months))};
}

}  // namespace jobmeter

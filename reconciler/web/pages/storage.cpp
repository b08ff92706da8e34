#include "reconciler/web/pages/storage.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/answers/items.h"
#include "reconciler/model/units.h"
#include "reconciler/output/charts.h"
#include "reconciler/output/item_tables.h"
#include "reconciler/web/pages/frame.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostHoldersShown = 20;

Cell used_cell(const Reading& reading) {
  return reading.used_bytes ? storage_cell(reading.used_bytes) : Cell().shown_as("not known");
}

Html storage_chart(const std::vector<StorageDay>& days) {
  const auto largest =
      std::ranges::max(days, {}, [](const StorageDay& day) { return day.sums.used_bytes; });
  const bool is_small = largest.sums.used_bytes < kBytesPerTb;
  const double unit_bytes = is_small ? kBytesPerTb / 1000 : kBytesPerTb;
  std::vector<Bar> bars;
  bars.reserve(days.size());
  for (const auto& [date, sums] : days) {
    const double size = static_cast<double>(sums.used_bytes) / unit_bytes;
    bars.push_back({date, {sums.carried_days > 0 ? 0 : size, sums.carried_days > 0 ? size : 0}});
  }
  return html_note(fmt::format("{} held on each day. On a day without a bar, it held none or there "
                               "was no reading.",
                               is_small ? "GB" : "TB")) +
         standing_bars(
             {{"Read on that day", "measured"}, {"Carried from the last reading", "estimated"}},
             bars, 5);
}

Html holders_table(const std::vector<ListedUse>& holders) {
  if (holders.empty()) return html_note("It held none at the latest reading.");
  std::vector<std::vector<Cell>> rows;
  for (const ListedUse& one : holders) {
    if (rows.size() == kMostHoldersShown) break;
    const Reading& reading = one.reading;
    rows.push_back({reading.owner.name,
                    one.part_of.empty() ? name_of(reading.owner.kind) : "user, in " + one.part_of,
                    used_cell(reading), storage_cell(reading.quota_bytes), reading.files,
                    reading.date});
  }
  return html_table({"Who fills it", "Kind", "Used", "Quota", "Files", "Read on"}, rows) +
         (rows.size() == holders.size()
              ? Html()
              : html_note(html_sentence(fmt::format(
                    "These are the largest of {}. `jobmeter usage list --users` has them all.",
                    holders.size()))));
}

}  // namespace

Html payer_storage_sections(const Request& request, const std::string& payer) {
  Html all;
  for (const PayerStorage& storage : storage_of_payer(request.database(), payer)) {
    all += html_section("storage-" + url_encoded(storage.item), "Storage: " + storage.item,
                        storage_chart(storage.days) + holders_table(storage.holders));
  }
  return all;
}

Html own_storage_section(const Request& request) {
  std::vector<std::vector<Cell>> rows;
  for (const ListedUse& one : storage_of_user(request.database(), request.scope().user)) {
    const Reading& reading = one.reading;
    rows.push_back(
        {one.part_of.empty() ? reading.item : fmt::format("{}, in {}", reading.item, one.part_of),
         used_cell(reading), storage_cell(reading.quota_bytes), reading.files, one.payer,
         reading.date});
  }
  if (rows.empty()) return {};
  return html_section("storage", "Your storage",
                      html_table({"Where", "Used", "Quota", "Files", "Payer", "Read on"}, rows));
}

}  // namespace jobmeter

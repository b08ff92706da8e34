#include "mom_hook/meters/nvidia_cards.h"

#include <fmt/format.h>

#include "mom_hook/meters/gpu_names.h"
#include "mom_hook/meters/sysfs.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {

std::vector<NvidiaCard> read_nvidia_cards(const std::filesystem::path& proc_root) {
  const std::filesystem::path driver = proc_root / "driver/nvidia";
  std::vector<NvidiaCard> cards;
  for (const auto& folder : sysfs::list(driver / "gpus", "")) {
    const std::string text = sysfs::read_text(folder / "information").value_or("");
    if (value_after(text, "GPU Excluded:") == "Yes") continue;
    const auto minor = sysfs::parse_number(value_after(text, "Device Minor:").value_or(""));
    if (!minor) return {};
    // The driver has question marks for the UUID of a card that it has not yet started.
    const std::string_view uuid = value_after(text, "GPU UUID:").value_or("");
    const bool has_uuid = is_gpu_uuid(uuid) && uuid.find('?') == std::string_view::npos;
    const auto slices = sysfs::list(driver / fmt::format("capabilities/gpu{}/mig", *minor), "gi");
    cards.push_back({.minor = *minor,
                     .name = has_uuid ? std::string(uuid) : std::to_string(*minor),
                     .has_slices = !slices.empty()});
  }
  return cards;
}

}  // namespace jobmeter::node

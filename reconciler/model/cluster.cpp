#include "reconciler/model/cluster.h"

#include <array>
#include <utility>

#include "reconciler/model/units.h"

namespace jobmeter {

std::optional<EnergyResource> EnergyResource::named(std::string_view text) {
  constexpr std::string_view kPrefix = "resources_used.";
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>(
      {{"J", 1}, {"Wh", kJoulesPerKwh / 1000}, {"kWh", kJoulesPerKwh}});
  if (text.starts_with(kPrefix)) text.remove_prefix(kPrefix.size());
  const std::size_t colon = text.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return std::nullopt;
  for (const auto& [symbol, joules] : kUnits) {
    if (text.substr(colon + 1) == symbol)
      return EnergyResource{std::string(text.substr(0, colon)), std::string(symbol), joules};
  }
  return std::nullopt;
}

}  // namespace jobmeter

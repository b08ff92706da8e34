#pragma once

// The public views that `export` copies, with the types and keys that SQLite does not give them.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

inline constexpr const char* kSiteNameSetting = "site_name";

enum class ValueType : std::uint8_t {
  kName,  // Text that is part of a key in some table.
  kText,
  kJson,
  kDate,
  kDecimal,  // Exact, and so stored as text.
  kInteger,
  kFlag,
  kTime,  // Epoch seconds.
  kReal,
};

struct ExportedColumn {
  std::string name;
  ValueType type = ValueType::kText;
};

struct ExportedView {
  std::string name;
  std::vector<ExportedColumn> columns;
  std::vector<std::string> key;
  // The parent view: each row here is part of one of its rows, and has that row's key. Or empty.
  std::string whole;

  bool has_month() const;
};

// Each parent view comes before its parts.
std::vector<ExportedView> exported_views();

// Text lasts until the next row.
using ExportedValue = std::variant<std::monostate, std::string_view, std::int64_t, double>;

// Without `month`, or if the view has none, all its rows.
void for_each_exported_row(const Database& database, const ExportedView& view,
                           const std::optional<std::string>& month,
                           const std::function<void(const std::vector<ExportedValue>&)>& visit);

}  // namespace jobmeter

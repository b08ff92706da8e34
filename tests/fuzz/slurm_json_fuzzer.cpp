// Any bytes, as the output of `sacct --json`. They give the same rows whole and in small pieces.

#include <cstdlib>
#include <string>
#include <vector>

#include "parsers/slurm/json_export.h"

namespace {

std::vector<std::string> rows_in_pieces(std::string_view text, std::size_t piece_bytes) {
  using namespace jobmeter;
  std::size_t at = 0;
  const auto next_piece = [&]() -> std::optional<Line> {
    if (at >= text.size()) return std::nullopt;
    const Line line{.text = text.substr(at, piece_bytes),
                    .offset = static_cast<std::int64_t>(at),
                    .terminated = false};
    at += piece_bytes;
    return line;
  };
  std::vector<std::string> rows;
  const JsonSummary summary =
      read_json_export(next_piece().value_or(Line()), next_piece,
                       [&](const ExportEntry& entry) { rows.push_back(entry.text); });
  rows.push_back(summary.flaw);
  return rows;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (rows_in_pieces(text, size + 1) != rows_in_pieces(text, 3 + size % 7)) std::abort();
  return 0;
}

#pragma once

// Turns the lines of an export into rows. A row spans lines if a user put a line break into a name.

#include <functional>
#include <optional>
#include <string>

#include "parsers/line.h"
#include "parsers/slurm/row.h"

namespace jobmeter {

// What kind of Slurm's files this is.
struct ExportForm {
  enum class Kind : std::uint8_t { kWithHeader, kNamedFields, kXdmod, kJobcomp, kJson };

  Kind kind = Kind::kWithHeader;
  Layout layout;  // Not of a jobcomp file or JSON.
};

// The form of an export that begins with `line`. `fields` is the layout to expect where there is no
// header.
std::optional<ExportForm> form_begun_by(std::string_view line, const std::optional<Layout>& fields);

inline constexpr std::size_t kLongestRowBytes = std::size_t{1} << 20;

struct ExportEntry {
  std::string text;
  std::optional<SlurmRow> row;  // Points into `text`. None if `text` is no row.
  Position start;
  bool too_long = false;
  bool may_grow = false;  // The file ends in the middle of its last line.
};

class RowJoiner {
 public:
  // An entry is handed on once the next one begins. Lines before the first row or header are
  // entries too.
  RowJoiner(std::optional<Layout> fields, std::function<void(const ExportEntry&)> on_entry)
      : fields_(std::move(fields)), on_entry_(std::move(on_entry)) {}

  void add(const Line& line);
  void finish() { hand_on(); }

  const std::optional<ExportForm>& form() const { return form_; }

 private:
  void add_part(const Line& line, std::string_view text);
  bool continues_row(std::string_view text, std::size_t delimiters, bool terminated) const;
  void hand_on();

  std::optional<Layout> fields_;
  std::function<void(const ExportEntry&)> on_entry_;
  std::optional<ExportForm> form_;
  std::string header_;
  ExportEntry entry_;
  bool has_entry_ = false;
  std::size_t delimiters_ = 0;  // In the entry.
  bool follows_a_cut_record_ = false;
};

}  // namespace jobmeter

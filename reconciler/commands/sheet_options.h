#pragma once

// What the commands that import a sheet share.

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "reconciler/commands/command.h"
#include "reconciler/imports/sheet.h"

namespace jobmeter {

// --db, and the options for a file that a spreadsheet saved.
std::vector<Option> import_options();
Option midnight_day_option();  // For a sheet whose rows have an end.
Option allow_empty_option();   // For a sheet that may replace a list.

Option encoding_option();

inline constexpr std::size_t kLargestSheetMb = 8;

// A file in UTF-8. Throws, without the name, if it has more than `most_mb`.
std::string text_of_file(const Arguments& arguments, const std::string& path, std::size_t most_mb);
std::string text_of_operand(const Arguments& arguments);

using SheetUse = std::function<void(const Sheet&, const SheetStyle&)>;

// Adds the operand's name to the errors of `read`.
void importing_operand(const Arguments& arguments, const std::function<void()>& read);
// For a caller who has the operand's text already.
void with_sheet_in(std::string_view text, const Arguments& arguments, const SheetColumns& columns,
                   const KeyColumns& key_columns, const SheetUse& use);

// Gives `use` the sheet that the operand names. Adds the file's name to errors from reading the
// sheet or from `use`.
void with_sheet(const Arguments& arguments, const SheetColumns& columns,
                const std::string& key_column, const SheetUse& use);

// An export that failed leaves only the header, which must not replace a list.
void refuse_empty_list(const Arguments& arguments, std::size_t entries);

}  // namespace jobmeter

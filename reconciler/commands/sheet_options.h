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

// The file that the operand names, in UTF-8. Throws, without the name, if it has over 8 MB.
std::string text_of_operand(const Arguments& arguments);

// Gives `use` the sheet that the operand names. Adds the file's name to errors from reading the
// sheet or from `use`.
void with_sheet(const Arguments& arguments, const SheetColumns& columns,
                const std::string& key_column,
                const std::function<void(const Sheet&, const SheetStyle&)>& use);

// An export that failed leaves only the header, which must not replace a list.
void refuse_empty_list(const Arguments& arguments, std::size_t entries);

}  // namespace jobmeter

#pragma once

// People's mail addresses.

#include <map>
#include <string>

#include "reconciler/imports/sheet.h"

namespace jobmeter {

SheetColumns contact_columns();

// By login. The address is empty where the row has none. A row that cannot be used throws, naming
// its line.
std::map<std::string, std::string> contacts_in(const Sheet& sheet);

}  // namespace jobmeter

#pragma once

#include "reconciler/figures/versions.h"

namespace jobmeter {

// Two exports of one run may know different columns, and the later one may have more steps, or
// another state or exit code. They conflict only where they differ in who ran what for how long.
MergedRun merged_exports(const Run& stored, const Run& read);

}  // namespace jobmeter

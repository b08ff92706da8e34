#pragma once

// Two exports of one run may know different columns, and the later one may have more steps, or
// another state or exit code.

#include "reconciler/figures/versions.h"

namespace jobmeter {

// Whether `one` is the better of two rows for a run. It depends on their content alone.
bool knows_more(const Run& one, const Run& other);

// Whether they differ in who was given what. A column that one of them lacks is no difference.
bool differ_in_size(const Run& one, const Run& other);

// Whether they differ_in_size(), or differ in end or length while the shorter is no slice of the
// longer. Both must have the same start.
bool exports_conflict(const Run& one, const Run& other);

// Fills in what `run` does not know. Of two figures of use, the higher has seen more steps.
void add_what_it_lacks(Run& run, const Run& other);

// Merges two rows with the same start. slurmdbd's answer beats a file, and its latest answer beats
// its earlier ones. Only in that last case does the order matter.
MergedRun merged_exports(const Run& stored, const Run& read);

}  // namespace jobmeter

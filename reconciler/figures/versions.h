#pragma once

// Which of two versions of a fact wins. That depends on their content alone, not on the order in
// which they were read.

#include "reconciler/model/run.h"
#include "schema/node_record.h"

namespace jobmeter {

bool outranks(const Run& one, const Run& other);

struct MergedRun {
  enum class Verdict : std::uint8_t {
    kAgree,   // Or one of them is better evidence.
    kDiffer,  // In something that is worth a warning, but no flag.
    kConflict,
  };

  Run kept;
  Verdict verdict = Verdict::kAgree;
};

// What is kept when `read` meets the stored run of the same key, for a log that is never revised.
MergedRun merged(const Run& stored, const Run& read);

// For records of the same job, host and opening time.
bool supersedes(const NodeRecord& one, const NodeRecord& other);

// Whether `read` says something different from `stored`, and not merely more. A release stores only
// the fields that it knows, so a later one may find more in the same line.
bool contradicts(const NodeRecord& read, const NodeRecord& stored);

}  // namespace jobmeter

#pragma once

// Which of two versions of a fact stands. It depends on their content alone, and not on their
// order.

#include "reconciler/model/run.h"
#include "schema/node_record.h"

namespace jobmeter {

bool outranks(const Run& one, const Run& other);

// What is kept when `read` meets the stored run of the same key.
Run merged(const Run& stored, const Run& read);

// Whether they differ although neither is better evidence.
bool contradicts(const Run& read, const Run& stored);

// For records of the same job, host and opening time.
bool supersedes(const NodeRecord& one, const NodeRecord& other);

}  // namespace jobmeter

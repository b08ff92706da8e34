// Any bytes, as a quota report of GPFS.

#include "support/quota_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  jobmeter::check_quota_reader(jobmeter::gpfs_rows, data, size);
  return 0;
}

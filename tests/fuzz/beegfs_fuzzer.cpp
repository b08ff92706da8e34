// Any bytes, as a quota report of BeeGFS.

#include "support/quota_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  jobmeter::check_quota_reader(jobmeter::beegfs_rows, data, size);
  return 0;
}

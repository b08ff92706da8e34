-- jobmeter's submit check for Slurm. job_submit.lua loads it, below its own two functions.
--
-- It runs under slurmctld's locks, so it starts no program. It looks in the file that
-- `jobmeter balance --refusals` writes, and admits every job if that is missing or stale.
-- luacheck: globals slurm slurm_job_submit slurm_job_modify

local refusals_file = "/var/lib/jobmeter/refusals" -- `setup` fills this in.
local most_cores, most_minutes = 1000000, 525600 -- The file's size for "any".

local function fresh_refusals()
  local file = io.open(refusals_file)
  if not file then return "" end
  local text = file:read("*a") or ""
  file:close()
  return os.time() <= (tonumber(text:match("^expires\t(%d+)")) or 0) and text or ""
end

-- Slurm marks a number that is not set by the second highest value of 16 or 32 bits.
local function given(number)
  if number ~= 65534 and number ~= 4294967294 then return number end
end

local function names_in(list)
  local names = {}
  for name in list:gmatch("[^,]+") do names[#names + 1] = name end
  return names
end

-- What follows `start` in each line that begins with it.
local function lines_of(text, start)
  local lines, _, at = {}, text:find("\n" .. start .. "\t", 1, true)
  while at do
    lines[#lines + 1] = text:match("^[^\n]*", at + 1)
    _, at = text:find("\n" .. start .. "\t", at, true)
  end
  return lines
end

-- The first kind that the line has decides. Behind it are the sizes that are free: " 4x60".
local function pays(line, kinds, cores, minutes)
  for _, kind in ipairs(kinds) do
    if line:find("\t" .. kind .. "\t", 1, true) then return true end
    local _, at = line:find("\t" .. kind .. " ", 1, true)
    if at then
      for free_cores, free_minutes in line:match("^[^\t]*", at):gmatch("(%d+)x(%d+)") do
        if cores <= tonumber(free_cores) and minutes <= tonumber(free_minutes) then return false end
      end
      return true
    end
  end
  return false
end

local function default_partition(job, partitions)
  for _, name in ipairs(names_in(job.reservation or "")) do
    local reservation = slurm.reservations and slurm.reservations[name]
    if reservation and reservation.partition then return reservation.partition end
  end
  for name, partition in pairs(partitions) do
    if partition.flag_default ~= 0 then return name end
  end
  return ""
end

-- Without a default, a job gets its association's only QOS, or else `normal`.
local function usual_qos(text, job, partition)
  local whose = "qos\t" .. job.user .. " " .. (job.account or "") .. " "
  local line = lines_of(text, whose .. partition)[1] or lines_of(text, whose)[1]
  return line and line:match("^[^\t]*") or "normal"
end

local function wants_gpus(job)
  for _, field in ipairs({"tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task"}) do
    if (job[field] or ""):find("gpu", 1, true) then return true end
  end
  return false
end

-- The least that the job can get. Whole nodes count as more than any free size.
local function cores_of(job)
  if job.shared == 0 then return most_cores end
  local tasks = math.max(given(job.num_tasks) or 1,
    (given(job.min_nodes) or 1) * (given(job.ntasks_per_node) or 1))
  return math.max(given(job.min_cpus) or 1, tasks * (given(job.cpus_per_task) or 1))
end

local function sentence_against(text, lines, job, name, partition)
  local minutes = job.minutes or given(partition.default_time) or given(partition.max_time) or 1
  local device = job.gpus and "/gpu" or "/cpu"
  for _, qos in ipairs(names_in((job.qos or usual_qos(text, job, name)):lower())) do
    -- Some forms of Slurm's accounting have no QOS.
    local kinds = {name .. "/" .. qos .. device, name .. "/*" .. device, name .. "/" .. device,
      "*/" .. qos .. device, "*/*" .. device}
    for _, line in ipairs(lines) do
      if pays(line, kinds, math.min(job.cores, most_cores), math.min(minutes, most_minutes)) then
        return line:match("^[^\t]*"), qos
      end
    end
  end
end

-- A job that names several partitions or QOS may start in any of them, so none may need what is spent.
local function refusal_of(job, partitions)
  local text = fresh_refusals()
  if (job.reservation or "") ~= "" and lines_of(text, "admit\treserved")[1] then return nil end
  job.account = job.account and job.account:lower()
  local lines = lines_of(text, job.account and "account\t" .. job.account or "user\t" .. job.user)
  for _, line in ipairs(job.account and lines_of(text, "member\t" .. job.user .. " " .. job.account) or {}) do
    lines[#lines + 1] = line
  end
  for _, name in ipairs(#lines > 0 and names_in(job.partition) or {}) do
    local sentence, qos = sentence_against(text, lines, job, name, partitions[name] or {})
    if sentence then
      if (job.partition .. (job.qos or "")):find(",", 1, true) then
        sentence = sentence .. " The job would need it in the partition " .. name .. " with the QOS " .. qos .. "."
      end
      pcall(slurm.log_info, "jobmeter: refused a job of %s: %s", job.user, sentence)
      return sentence
    end
  end
end

-- Slurm has not filled in its defaults yet.
local function refusal_of_new(job, partitions)
  return refusal_of({user = job.user_name or "", account = job.account or job.default_account,
    partition = job.partition or default_partition(job, partitions), qos = job.qos or job.default_qos,
    reservation = job.reservation, gpus = wants_gpus(job), cores = cores_of(job),
    minutes = given(job.time_limit)}, partitions)
end

local function refusal_of_change(change, job, partitions, uid)
  local cores, had_cores = cores_of(change), given(job.min_cpus) or 1
  if uid == 0 or not (change.account or change.partition or change.qos or change.reservation
                      or wants_gpus(change) or cores > had_cores) then
    return nil
  end
  return refusal_of({user = job.user_name or change.user_name or "",
    account = change.account or job.account,
    partition = change.partition or job.partition, qos = change.qos or job.qos,
    reservation = change.reservation or job.resv_name,
    gpus = wants_gpus(change) or wants_gpus(job), cores = math.max(cores, had_cores),
    minutes = given(change.time_limit) or given(job.time_limit)}, partitions)
end

-- The site's own function comes first, since it may change the job.
local function after(own, find_refusal)
  return function(...)
    local verdict = own(...)
    if verdict ~= nil and verdict ~= slurm.SUCCESS then return verdict end
    local worked, sentence = pcall(find_refusal, ...)
    if not worked then slurm.log_error("jobmeter: admitted unchecked: %s", tostring(sentence)) end
    if not (worked and sentence) then return slurm.SUCCESS end
    slurm.log_user("%s", sentence)
    return slurm.ESLURM_ACCOUNTING_POLICY or slurm.ERROR
  end
end

if slurm_job_submit and slurm_job_modify then
  slurm_job_submit = after(slurm_job_submit, refusal_of_new)
  slurm_job_modify = after(slurm_job_modify, refusal_of_change)
else
  slurm.log_error("jobmeter: load the check below slurm_job_submit and slurm_job_modify")
end

-- jobmeter's submit check for Slurm. job_submit.lua loads it, below its own two functions.
--
-- It runs under slurmctld's locks, so it starts no program. It looks in the file that
-- `jobmeter balance --refusals` writes, and admits every job if that is missing or stale.
-- luacheck: globals slurm slurm_job_submit slurm_job_modify

local refusals_file = "/var/lib/jobmeter/refusals" -- `setup` fills this in.

local function fresh_refusals()
  local file = io.open(refusals_file)
  if not file then return "" end
  local text = file:read("*a") or ""
  file:close()
  return os.time() <= (tonumber(text:match("^expires\t(%d+)")) or 0) and text or ""
end

local function sentence_against(text, who, kind)
  local _, at = text:find("\n" .. who .. "\t", 1, true)
  while at do
    local sentence, kinds = text:match("^([^\t\n]*)([^\n]*)", at + 1)
    if kinds:find("\t" .. kind .. "\t", 1, true) then return sentence end
    _, at = text:find("\n" .. who .. "\t", at, true)
  end
end

local function default_partition(partitions)
  for name, partition in pairs(partitions) do
    if partition.flag_default ~= 0 then return name end
  end
  return ""
end

local function wants_gpus(job)
  for _, field in ipairs({"tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task"}) do
    if (job[field] or ""):find("gpu", 1, true) then return true end
  end
  return false
end

-- A job that may go to several partitions is refused only if it would be in each.
local function refusal_of(user, account, partitions, qos, gpus)
  local text = fresh_refusals()
  local names = {"user\t" .. user}
  if account then
    names = {"account\t" .. account:lower(), "member\t" .. user .. " " .. account:lower()}
  end
  local device = gpus and "/gpu" or "/cpu"
  local sentence
  for partition in partitions:gmatch("[^,]+") do
    sentence = nil
    for _, who in ipairs(names) do
      -- Some forms of Slurm's accounting have no QOS.
      sentence = sentence or sentence_against(text, who, partition .. "/" .. qos:lower() .. device)
        or sentence_against(text, who, partition .. "/" .. device)
    end
    if not sentence then return nil end
  end
  if sentence then pcall(slurm.log_info, "jobmeter: refused a job of %s: %s", user, sentence) end
  return sentence
end

-- Slurm has not filled in its defaults yet.
local function refusal_of_new(job, partitions)
  return refusal_of(job.user_name or "", job.account or job.default_account,
    job.partition or default_partition(partitions), job.qos or job.default_qos or "normal",
    wants_gpus(job))
end

local function refusal_of_change(change, job, _, uid)
  if uid == 0 or not (change.account or change.partition or change.qos) then return nil end
  return refusal_of(job.user_name or "", change.account or job.account,
    change.partition or job.partition, change.qos or job.qos or "normal",
    wants_gpus(change) or wants_gpus(job))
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

-- Argo CD health of a Loop, Rig or Session. It reads the conditions that kstatus reads.
local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for Rigger to see this change" }
end

local holds, message = {}, ""
for _, condition in ipairs(status.conditions or {}) do
  holds[condition.type] = condition.status == "True"
  if condition.type == "Ready" then
    message = condition.message or ""
  end
end

local health = "Progressing"
if holds.Stalled then
  health = "Degraded"
elseif status.phase == "Suspended" then
  health = "Suspended"
elseif holds.Ready then
  health = "Healthy"
end
return { status = health, message = message }

-- The model, the mode, and what the user has allowed.
local Block = require('agent-lsp.ui.block')
local Sheet = require('agent-lsp.ui.sheet')
local approvals = require('agent-lsp.approvals')
local config = require('agent-lsp.config')
local task = require('agent-lsp.task')
local text = require('agent-lsp.text')
local window = require('agent-lsp.ui.window')

local M = {}

local MODES = {
  plan = 'reads only',
  ask = 'asks before it changes anything',
  auto = 'edits and runs what a rewind can take back',
  full = 'never asks',
}

M.modes = { 'plan', 'ask', 'auto', 'full' }

---@param project agent.Project
---@param name 'model'|'mode'|'effort'
---@param value string
local function set(project, name, value)
  if project.thread_id then
    project:call('thread/update', { threadId = project.thread_id, [name] = value })
  else
    project.draft[name] = value
    project:changed()
  end
  if not project.panel:is_open() then
    task.say(name .. ': ' .. value)
  end
end

---@param project agent.Project
---@param context agent.Context
function M.mode(project, context)
  local mode = context.text ~= '' and context.text
    or task.select('Mode', M.modes, function(name)
      return text.join({ name, MODES[name] })
    end)
  set(project, 'mode', mode)
end

---@param project agent.Project
---@param context agent.Context
function M.model(project, context)
  if context.text ~= '' then
    return set(project, 'model', context.text)
  end
  local model = task.select('Model', project:call('model/list').models, function(item)
    return text.join({
      item.id,
      item.window > 0 and text.tokens(item.window),
      item.inputPrice and ('$%g in, $%g out'):format(item.inputPrice, item.outputPrice or 0) or false,
      not item.available and 'not set up',
    })
  end)
  set(project, 'model', model.id)
end

---@param project agent.Project
---@param context agent.Context
function M.effort(project, context)
  if context.text ~= '' then
    return set(project, 'effort', context.text)
  end
  local list = project:call('model/list')
  local id = (project:thread() or project.draft).model or list.default
  local model = vim.iter(list.models):find(function(item)
    return item.id == id
  end)
  local efforts = task.need(model and model.efforts, 'this model lists no efforts; name one, as in :Agent effort high')
  set(project, 'effort', task.select('Reasoning effort', efforts))
end

---@param project agent.Project
function M.rules(project)
  local rules = project:call('rule/list', { threadId = project.thread_id }).rules
  task.need(rules[1], 'no rules are in force')
  local rule = task.select('Revoke a rule', rules, function(item)
    return text.join({ (item.deny and 'deny ' or 'allow ') .. approvals.describe(item), item.scope })
  end)
  task.need(rule.scope ~= 'config', 'this rule is in a configuration file; remove it there')
  project:call('rule/revoke', { ruleId = rule.id })
  task.say('revoked ' .. approvals.describe(rule))
end

---Shows what the project's configuration asks for, and trusts exactly that on a key.
---@param project agent.Project
function M.trust(project)
  local untrusted = task.need(project:call('workspace/status').untrusted, 'no project settings wait for trust')
  local block = Block.new()
  for _, file in ipairs(untrusted.files) do
    block:line({ { project:relative(file), 'AgentTool' } })
  end
  block
    :gap()
    :line({ { 'Trusting allows:' } })
    :code(text.lines(table.concat(untrusted.settings, '\n')), { whole = true })
  local key = config.values.keys.approval.approve or 'a'
  local sheet = Sheet.open("Trust this project's settings?", { block }, { hints = { { key, 'trust' } } })
  window.map(sheet.page.buf, key, 'Trust', function()
    project:call('workspace/trust', { hash = untrusted.hash })
    sheet:close()
    project:refresh_status()
    task.say('trusted, until the settings change')
  end)
end

---@param project agent.Project
function M.jobs(project)
  local jobs = vim.tbl_filter(function(job)
    return job.running
  end, project:call('job/list').jobs)
  task.need(jobs[1], 'no background command is running')
  local job = task.select('Stop a background command', jobs, function(item)
    return text.line(item.command, 80)
  end)
  project:call('job/stop', { jobId = job.id })
  task.say('stopped ' .. job.command)
end

return M

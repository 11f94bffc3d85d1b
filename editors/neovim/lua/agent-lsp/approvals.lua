-- Deciding what the agent asks. Only a key or a command decides, and only
-- about an approval that is on the screen.
local Client = require('agent-lsp.client')
local config = require('agent-lsp.config')
local task = require('agent-lsp.task')
local text = require('agent-lsp.text')
local viewer = require('agent-lsp.ui.viewer')
local window = require('agent-lsp.ui.window')

local M = {}

---The question that the chat's thread waits on.
---@param project agent.Project
---@return agent.Approval?
function M.question(project)
  local first = project:waiting()[1]
  return first and first.kind == 'question' and first or nil
end

---@param project agent.Project
---@param approval agent.Approval
---@param decision table
function M.resolve(project, approval, decision)
  local ids = { approvalId = approval.id, revision = approval.revision, decisionId = Client.key() }
  project:call('approval/resolve', vim.tbl_extend('error', decision, ids))
end

---Goes to a waiting approval: one of this thread, or else another thread's.
---@param project agent.Project
function M.reveal(project)
  if not project.client.lsp then
    project.approvals = project:list('approval/list', {}, 'approvals')
  end
  local panel, first = project.panel, task.need(project.approvals[1], 'nothing waits for approval')
  if not project:waiting()[1] then
    project:show(first.threadId)
  end
  panel:focus('chat')
  window.scroll_down(panel.wins.chat)
end

---The approval on the screen. With none there, shows one and stops the task.
---@param project agent.Project
---@return agent.Approval
local function visible(project)
  local panel, page = project.panel, project.panel.transcript.page
  local block = panel:is_open()
    and vim.iter(page.blocks):rfind(function(each)
      return each.data.approval ~= nil
    end)
  if not block or select(2, page:find(block)) + 2 > vim.fn.line('w$', panel.wins.chat) then
    M.reveal(project)
    task.stop()
  end
  return assert(block).data.approval
end

---@param approval agent.Approval
---@return string
local function answer(approval)
  local other = 'Something else…'
  local choice = approval.choices
    and task.select('Answer', vim.list_extend(vim.list_slice(approval.choices), { other }))
  return choice ~= other and choice or task.input('Answer: ')
end

---@param project agent.Project
---@param approval? agent.Approval
function M.approve(project, approval)
  approval = approval or visible(project)
  M.resolve(
    project,
    approval,
    { decision = 'approve', answer = approval.kind == 'question' and answer(approval) or nil }
  )
end

---@param rule agent.Rule
---@return string
function M.describe(rule)
  local pattern = rule.pattern == '' and 'any call' or rule.pattern .. (rule.match == 'prefix' and '…' or '')
  return rule.tool .. ': ' .. pattern
end

---@param approval agent.Approval
---@return { remember: string, match: string, label: string }[]
local function offers(approval)
  local found = {}
  for _, scope in ipairs({ { 'thread', 'In this thread' }, { 'workspace', 'In this project' } }) do
    for _, match in ipairs({ 'exact', 'prefix' }) do
      local rules = vim.tbl_filter(function(rule)
        return rule.match == match
      end, approval.rules or {})
      local label = scope[2] .. ' · ' .. table.concat(vim.tbl_map(M.describe, rules), ', ')
      table.insert(found, #rules > 0 and { remember = scope[1], match = match, label = label } or nil)
    end
  end
  return found
end

---@param project agent.Project
---@param approval? agent.Approval
function M.always(project, approval)
  approval = approval or visible(project)
  if approval.kind == 'plan' then
    return M.resolve(project, approval, { decision = 'approve', mode = 'auto' })
  end
  task.need(approval.rules, 'this always asks')
  local offer = task.select('Always allow', offers(approval), function(item)
    return item.label
  end)
  M.resolve(project, approval, { decision = 'approve', remember = offer.remember, match = offer.match })
end

---@param project agent.Project
---@param approval? agent.Approval
---@param reason? string
function M.reject(project, approval, reason)
  approval = approval or visible(project)
  M.resolve(project, approval, { decision = 'reject', reason = reason or task.input('Reason (optional): ') })
end

---Compares the file with what it would become. The approval's keys work there too.
---@param project agent.Project
local function compare(project)
  local approval = visible(project)
  local edit = task.need(approval.edit, 'this approval has no diff')
  local keys = config.values.keys.approval
  local view = viewer.diff(project, edit.path, {
    { label = 'now', hash = edit.before },
    { label = 'proposed', hash = edit.after },
  }, text.join({ keys.approve and keys.approve .. ' approve', keys.reject and keys.reject .. ' reject' }))
  for _, buf in ipairs(view.bufs) do
    for _, binding in ipairs(vim.list_slice(M.bindings(project, approval), 1, 3)) do
      local decide = binding[3]
      binding[3] = function()
        decide()
        view.close()
      end
      window.bind(buf, 'approval', { binding })
    end
  end
end

---@param project agent.Project
---@param approval? agent.Approval By default, the one on the screen.
---@return agent.Binding[]
function M.bindings(project, approval)
  local function decide(action)
    return function()
      action(project, approval)
    end
  end
  return {
    { 'approve', 'Approve, or answer', decide(M.approve) },
    { 'always', 'Approve, and allow such calls from now on', decide(M.always) },
    { 'reject', 'Reject, with a reason', decide(M.reject) },
    { 'diff', 'Compare side by side', decide(compare) },
  }
end

---A digit picks that answer while a question offers it, and is a count otherwise.
---@param project agent.Project
---@param buf integer
function M.bind_choices(project, buf)
  for number = 1, 9 do
    vim.keymap.set('n', tostring(number), function()
      local question = M.question(project)
      local choice = question and vim.v.count == 0 and (question.choices or {})[number]
      if not choice then
        return tostring(number)
      end
      vim.schedule(function()
        task.run(M.resolve, project, question, { decision = 'approve', answer = choice })
      end)
      return ''
    end, { buffer = buf, expr = true, desc = 'Pick answer ' .. number })
  end
end

return M

-- Previews a rewind, lets the user choose its scope and files, and applies it.
local Block = require('agent-lsp.ui.block')
local Sheet = require('agent-lsp.ui.sheet')
local config = require('agent-lsp.config')
local mention = require('agent-lsp.chat.mention')
local task = require('agent-lsp.task')
local text = require('agent-lsp.text')
local viewer = require('agent-lsp.ui.viewer')
local window = require('agent-lsp.ui.window')

local M = {}

local STATUSES = {
  ok = { group = 'AgentOk', chosen = true },
  merged = { group = 'AgentOk', chosen = true, label = 'keeps your edits' },
  held = { group = 'AgentWarning', force = true, label = 'held' },
  conflict = { group = 'AgentError', force = true, label = 'conflict' },
  noop = { group = 'AgentMuted', fixed = true, label = 'already so' },
  unrestorable = { group = 'AgentError', fixed = true, label = 'cannot be restored' },
}

local NEXT_SCOPE = { both = 'files', files = 'conversation', conversation = 'both' }

---@class agent.Preview
---@field project agent.Project
---@field params table Those of rewind/plan.
---@field plan agent.Plan
---@field flipped table<string, boolean> The paths that the user has toggled.
---@field sheet? agent.Sheet
local Preview = {}
Preview.__index = Preview

---@param file agent.PlanFile
---@return boolean
function Preview:chosen(file)
  return (STATUSES[file.status].chosen or false) ~= (self.flipped[file.path] or false)
end

---@param file agent.PlanFile
---@return agent.Block
function Preview:file_block(file)
  local status, chosen = STATUSES[file.status], self:chosen(file)
  local chunks = {
    { status.fixed and '- ' or chosen and '● ' or '○ ', chosen and 'AgentOk' or 'AgentMuted' },
    { file.action == 'delete' and 'delete  ' or 'restore ', 'AgentMuted' },
    { file.path, 'AgentTool' },
    { '  ' .. (status.label or 'ok') .. (status.force and chosen and ', forced' or ''), status.group },
  }
  local block, lines = Block.new({ file = file }), nil
  if file.diff then
    lines, chunks[5], chunks[6] = Block.hunks(file.diff)
  end
  block:line(chunks)
  if file.reason then
    block:line({ { '  ' }, { file.reason, status.group } })
  end
  return lines and block:folded():code(lines, { diff = true }) or block
end

---@return agent.Block[]
function Preview:blocks()
  local plan, head = self.plan, Block.new()
  local moves = plan.conversation
    and (self.params.scope == 'conversation' and 'the conversation' or 'files and conversation')
  local blocks = { head:line({ { 'Takes back ', 'AgentMuted' }, { moves or 'files', 'AgentTitle' } }):gap() }
  for _, file in ipairs(plan.files) do
    table.insert(blocks, self:file_block(file))
  end
  if #plan.files == 0 then
    head:notice('·', 'No file changes', 'AgentMuted')
  end
  for i, sentence in ipairs(plan.untracked) do
    table.insert(blocks, (i == 1 and Block.new():gap() or Block.new()):notice('!', sentence, 'AgentWarning'))
  end
  return blocks
end

---Plans again and shows the result.
function Preview:replan()
  self.plan, self.flipped = self.project:call('rewind/plan', self.params), {}
  task.need(self.sheet:is_open())
  self.sheet.page:set(self:blocks())
end

---The plan cut down to some paths; nil if it no longer is what the user saw.
---@param paths string[]
---@return agent.Plan?
function Preview:narrowed(paths)
  local scope = self.plan.conversation and (#paths > 0 and 'both' or 'conversation') or 'files'
  local params = vim.tbl_extend('force', self.params, { scope = scope })
  params.paths = paths[1] and paths or nil
  local plan, seen = self.project:call('rewind/plan', params), {}
  for _, file in ipairs(self.plan.files) do
    seen[file.path] = file
  end
  local same = vim.iter(plan.files):all(function(file)
    return vim.deep_equal(file, seen[file.path])
  end)
  return same and plan or nil
end

---@param result { files: agent.PlanFile[] }
---@param plan agent.Plan
---@param chosen string[] The paths that were to change.
function Preview:report(result, plan, chosen)
  local project = self.project
  local applied = vim.tbl_filter(function(file)
    return file.applied
  end, result.files)
  if plan.conversation and (plan.prompt or plan.attachments) then
    for _, part in ipairs(plan.attachments or {}) do
      project.panel.prompt:capture(part)
    end
    project.panel.prompt:add(mention.restore(plan.prompt, plan.attachments))
  end
  project.marks:refresh(0)
  local what = text.count(#applied, 'file') .. (plan.conversation and ' and the conversation' or '')
  local failed = vim.tbl_filter(function(file)
    return not file.applied and file.status ~= 'noop' and vim.list_contains(chosen, file.path)
  end, result.files)
  if failed[1] then
    local more = failed[2] and ', and ' .. text.count(#failed - 1, 'more file') or ''
    return task.complain(('took back %s, but not %s (%s)%s'):format(what, failed[1].path, failed[1].reason, more))
  end
  task.say(('took back %s; :Agent undo reverses that'):format(what))
end

function Preview:apply()
  local paths, force, fewer = {}, {}, false
  for _, file in ipairs(self.plan.files) do
    local status = STATUSES[file.status]
    if self:chosen(file) then
      table.insert(paths, file.path)
      table.insert(force, status.force and file.path or nil)
    end
    fewer = fewer or status.chosen and not self:chosen(file)
  end
  task.need(paths[1] or self.plan.conversation, 'no file is chosen')
  local plan = not fewer and self.plan or self:narrowed(paths)
  ---@type agent.Error?, any
  local err, result = { code = 'stale_plan', message = 'a file has changed since the preview; look again' }, nil
  if plan then
    err, result = self.project:try('rewind/apply', { planId = plan.planId, force = force })
  end
  if err then
    if err.code == 'stale_plan' and self.sheet then
      self:replan()
    end
    error(err, 0)
  end
  if self.sheet then
    self.sheet:close()
  end
  self:report(result, assert(plan), paths)
end

---@return agent.PlanFile, agent.Block
function Preview:pointed()
  local block = assert(self.sheet.page:at_cursor())
  return task.need(block.data.file, 'move to a file first'), block
end

function Preview:toggle()
  local file, block = self:pointed()
  task.need(not STATUSES[file.status].fixed, 'a rewind cannot change ' .. file.path)
  self.flipped[file.path] = not self.flipped[file.path]
  local _, row = self.sheet.page:find(block)
  self.sheet.page:replace(block, { self:file_block(file) })
  vim.fn.cursor(row + 1, 1)
end

function Preview:compare()
  local file = self:pointed()
  viewer.diff(self.project, file.path, {
    { label = 'now', hash = file.current },
    { label = 'after the rewind', hash = file.target },
  })
end

function Preview:next_scope()
  task.need(self.params.turnId, 'only a rewind to a turn has a scope')
  self.params.scope = NEXT_SCOPE[self.params.scope or 'both']
  self:replan()
end

---@param title string
function Preview:show(title)
  local keys = config.values.keys.rewind
  self.sheet = Sheet.open(title, self:blocks(), {
    width = 90,
    height = math.max(#self.plan.files + 4, 18),
    hints = {
      { keys.apply, 'apply' },
      { keys.toggle, 'choose' },
      { self.params.turnId ~= nil and keys.scope, 'scope' },
      { 'za', 'unfold' },
      { keys.diff, 'diff' },
    },
  })
  local function method(fn)
    return function()
      fn(self)
    end
  end
  window.bind(self.sheet.page.buf, 'rewind', {
    { 'apply', 'Apply the rewind', method(self.apply) },
    { 'toggle', 'Choose this file, or leave it', method(self.toggle) },
    { 'scope', 'Files, conversation or both', method(self.next_scope) },
    { 'diff', 'Compare side by side', method(self.compare) },
  })
  vim.b.agent_lsp_root = { root = self.project.root }
  vim.wo[0][0].cursorline = true
  vim.fn.cursor(3, 1)
end

---@param project agent.Project
---@param title string
---@param params table Those of rewind/plan.
---@param quick? boolean Apply without a preview if nothing needs forcing.
function M.open(project, title, params, quick)
  local plan = project:call('rewind/plan', params)
  local preview = setmetatable({ project = project, params = params, plan = plan, flipped = {} }, Preview)
  local safe = vim.iter(plan.files):all(function(file)
    return preview:chosen(file)
  end)
  if quick and safe and #plan.files > 0 then
    preview:apply()
  else
    preview:show(title)
  end
end

---@param checkpoint agent.Checkpoint
---@return string
local function describe(checkpoint)
  local size = checkpoint.kind == 'turn' and text.count(checkpoint.files, 'file') or 'checkpoint'
  return text.join({ text.line(checkpoint.label, 60), size, text.ago(checkpoint.time) })
end

---Rewinds to before the turn under the chat's cursor, or to a turn or checkpoint that the user picks.
---@param project agent.Project
---@param turn? string
function M.start(project, turn)
  local points = project.thread_id and project:list('checkpoint/list', { threadId = project.thread_id }, 'checkpoints')
  local point = turn and vim.iter(points):find(function(checkpoint)
    return checkpoint.turnId == turn
  end)
  if not point then
    local named = vim.tbl_filter(function(checkpoint)
      return checkpoint.kind == 'named'
    end, project:call('checkpoint/list').checkpoints)
    points = vim.list_extend(points or {}, named)
    task.need(points[1], 'there is nothing to rewind')
    point = task.select('Rewind to before', points, describe)
  end
  if point.kind == 'turn' then
    M.open(project, 'Rewind to before: ' .. point.label, { threadId = project.thread_id, turnId = point.turnId })
  else
    M.open(project, 'Rewind to checkpoint ' .. point.label, { checkpointId = point.id })
  end
end

---Undoes the last rewind or revert, which may itself have been an undo.
---@param project agent.Project
function M.undo(project)
  local last = task.need(project:call('rewind/list', { limit = 1 }).rewinds[1], 'there is no rewind to undo')
  M.open(project, 'Undo the rewind of ' .. text.ago(last.time), { rewindId = last.id })
end

---@param project agent.Project
---@param context agent.Context
function M.checkpoint(project, context)
  local result = project:call('checkpoint/create', { label = context.text })
  task.say(result.skipped and 'nothing has changed since the last checkpoint' or 'made a checkpoint')
end

return M

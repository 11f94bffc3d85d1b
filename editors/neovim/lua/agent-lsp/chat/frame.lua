-- What the chat shows above and below a thread's entries. It follows the
-- present state, and is drawn anew when that changes.
local Block = require('agent-lsp.ui.block')
local config = require('agent-lsp.config')
local text = require('agent-lsp.text')

local M = {}

local TODOS = {
  pending = { '○', 'AgentMuted' },
  in_progress = { '◐', 'AgentBusy' },
  completed = { '✓', 'AgentOk' },
}

---@return agent.Block
function M.welcome()
  local keys = config.values.keys.input
  local block = Block.new():gap():line({ { '  Ask for a change, or about the code.' } }):gap()
  for _, hint in ipairs({
    { keys.send_insert, 'send' },
    { '@', 'attach a file' },
    { '/', 'run a command' },
    { ':Agent threads', 'open a saved thread' },
    { keys.help, 'list the keys' },
  }) do
    if hint[1] then
      local pad = (' '):rep(math.max(15 - #hint[1], 0))
      block:keys({ { hint[1], pad .. hint[2] } })
    end
  end
  return block
end

---@param more boolean
---@return agent.Block
function M.top(more)
  return more and Block.new():notice('↑', 'Older messages load when you move here', 'AgentMuted') or Block.new():gap()
end

---@param block agent.Block
---@param approval agent.Approval
local function describe_call(block, approval)
  local heading = approval.tool == 'shell' and 'Run this command?' or approval.title
  local title = { { '? ', 'AgentWarning' }, { heading, 'AgentTitle' } }
  if approval.diff then
    local lines, added, removed = Block.hunks(approval.diff)
    block:line(vim.list_extend(title, { added, removed })):code(lines, { diff = true })
  else
    block:line(title)
  end
  if approval.detail then
    block:code(vim.split(approval.detail, '\n', { plain = true }), { whole = true, group = 'AgentTool' })
  end
  if approval.why then
    block:notice(' ', approval.why, 'AgentMuted')
  end
  if approval.risk == 'high' then
    block:notice(' ', 'a rewind may not take this back', 'AgentError')
  end
end

---@param approval agent.Approval
---@return agent.Block
local function approval_block(approval)
  local keys, block = config.values.keys.approval, Block.new({ approval = approval }):gap()
  if approval.agentTitle then
    block:notice('↳', approval.agentTitle, 'AgentMuted')
  end
  if approval.kind == 'tool' then
    describe_call(block, approval)
    return block:keys({
      { keys.approve, 'approve' },
      { approval.rules ~= nil and keys.always, 'always' },
      { keys.reject, 'reject' },
      { approval.edit ~= nil and keys.diff, 'diff' },
    })
  end
  local question = approval.kind == 'question'
  block:line({ { '? ', 'AgentWarning' }, { question and 'Question' or 'Plan', 'AgentTitle' } })
  block:quote(approval.detail or approval.title, 'AgentWarning'):gap()
  for number, choice in ipairs(approval.choices or {}) do
    block:line({ { '  ' .. number .. ' ', 'AgentKey' }, { choice } })
  end
  if question then
    return block:keys({ { keys.approve, 'answer' }, { keys.reject, 'decline' } })
  end
  return block:keys({ { keys.approve, 'accept' }, { keys.always, 'accept in auto mode' }, { keys.reject, 'revise' } })
end

---@param blocks agent.Block[]
---@param thread agent.Thread
local function todos(blocks, thread)
  local block, open = Block.new():gap(), false
  for _, todo in ipairs(thread.todos or {}) do
    local sign, group = unpack(TODOS[todo.status] or TODOS.pending)
    local done = todo.status == 'completed'
    block:line({ { sign .. ' ', group }, { todo.text, done and 'AgentMuted' or nil } })
    open = open or not done
  end
  table.insert(blocks, open and block or nil)
end

---@param blocks agent.Block[]
---@param project agent.Project
local function sub_agents(blocks, project)
  local spaced = false
  for id, thread in vim.spairs(project.threads) do
    if thread.parentId == project.thread_id and (thread.status == 'running' or thread.status == 'waiting') then
      local block = Block.new({ thread = id })
      table.insert(blocks, spaced and block or block:gap())
      spaced = true
      block:line({
        { '↳ ', 'AgentBusy' },
        { thread.title, 'AgentTool' },
        { '  ' },
        { thread.status == 'waiting' and 'waiting' or project.activity[id] or '', 'AgentMuted' },
      })
    end
  end
end

---@param blocks agent.Block[]
---@param project agent.Project
---@param empty boolean
local function problems(blocks, project, empty)
  local status = project.status or {}
  local problem = project.client.problem or empty and (status.configProblem or status.modelProblem)
  if problem then
    table.insert(blocks, Block.new():gap():notice('✗', problem, 'AgentError'))
  end
  if status.untrusted and empty then
    local notice = "This project's settings are ignored until you run :Agent trust"
    table.insert(blocks, Block.new():gap():notice('!', notice, 'AgentWarning'))
  end
end

---@param project agent.Project
---@param transcript agent.Transcript
---@return agent.Block[]
function M.bottom(project, transcript)
  local blocks, thread = {}, project:thread()
  problems(blocks, project, not project.thread_id)
  if thread then
    todos(blocks, thread)
    sub_agents(blocks, project)
    for _, queued in ipairs(thread.queued or {}) do
      local label = (queued.steer and 'Next step: ' or 'Next turn: ') .. text.line(queued.text, 200)
      table.insert(blocks, Block.new({ queued = queued }):gap():notice('»', label, 'AgentMuted'))
    end
    if transcript.retrying then
      table.insert(blocks, Block.new():gap():notice('!', transcript.retrying, 'AgentWarning'))
    elseif thread.status == 'interrupted' or thread.status == 'idle' and transcript.unfinished then
      table.insert(blocks, Block.new():keys({ { ':Agent resume', 'continue' }, { ':Agent retry', 'start over' } }))
    end
  end
  -- One at a time, so that it is plain which one a key decides.
  local waiting = project:waiting()
  table.insert(blocks, waiting[1] and approval_block(waiting[1]))
  if waiting[2] then
    table.insert(blocks, Block.new():notice(' ', #waiting - 1 .. ' more after this', 'AgentMuted'))
  end
  table.insert(blocks, Block.new():gap())
  return blocks
end

return M

-- The keys of the chat's two buffers.
local Block = require('agent-lsp.ui.block')
local Sheet = require('agent-lsp.ui.sheet')
local approvals = require('agent-lsp.approvals')
local config = require('agent-lsp.config')
local rewind = require('agent-lsp.rewind')
local task = require('agent-lsp.task')
local text = require('agent-lsp.text')
local turns = require('agent-lsp.turns')
local viewer = require('agent-lsp.ui.viewer')
local window = require('agent-lsp.ui.window')

local M = {}

---@param project agent.Project
---@param outcome agent.Entry
---@return string
local function whole_output(project, outcome)
  local params = { threadId = project.thread_id, artifactId = outcome.result.artifactId, limit = 4 * 1024 * 1024 }
  local pages = { not params.artifactId and outcome.text or nil }
  while params.artifactId do
    local page = project:call('artifact/read', params)
    table.insert(pages, page.text)
    params = page.nextOffset and vim.tbl_extend('force', params, { offset = page.nextOffset }) or {}
  end
  return table.concat(pages)
end

---@param project agent.Project
---@param view agent.CallView
local function open_call(project, view)
  local call, result = assert(view.entry.call), view.outcome and view.outcome.result
  if result and result.threadId then
    project:show(result.threadId)
  elseif call.path and vim.fn.filereadable(project:absolute(call.path)) == 1 then
    window.edit(project:absolute(call.path), tonumber((result and result.diff or ''):match('\n@@ %S+ %+(%d+)')))
  else
    local output = view.outcome and whole_output(project, view.outcome) or view.live
    viewer.open({ { label = call.title, lines = text.output(output) } })
  end
end

---Unfolds the block under the cursor, or else opens what it stands for.
---@param project agent.Project
local function open(project)
  local data = project.panel.transcript.page:at_cursor().data
  if vim.fn.foldclosed('.') > 0 then
    vim.cmd.foldopen()
  elseif data.call then
    open_call(project, data.call)
  elseif data.thread then
    project:show(data.thread)
  elseif data.queued then
    turns.withdraw(project, data.queued)
  elseif data.output then
    viewer.open({ { label = 'Whole text', lines = text.lines(data.output) } })
  end
end

---A resumed or retried turn is rewound with the prompt above it.
---@param project agent.Project
local function rewind_here(project)
  local page = project.panel.transcript.page
  local above = vim.list_slice(page.blocks, 1, (page:find((page:at(vim.fn.line('.') - 1)))))
  local prompt = vim.iter(above):rfind(function(block)
    return block.data.prompt
  end)
  rewind.start(project, prompt and prompt.data.turn)
end

---@param project agent.Project
local function leave_sub_agent(project)
  project:show(task.need((project:thread() or {}).parentId, 'this thread is not a sub-agent'))
end

---@param project agent.Project
---@param forward boolean
local function jump_to_prompt(project, forward)
  local line, row, target = vim.fn.line('.'), 0, nil
  for _, block in ipairs(project.panel.transcript.page.blocks) do
    local start = row + 2
    if block.data.prompt and (forward and start > line and not target or not forward and start < line) then
      target = start
    end
    row = row + #block.lines
  end
  vim.cmd('normal! ' .. (target or forward and row or 1) .. 'G')
end

---@param project agent.Project
---@param which 'chat'|'prompt'
---@param insert? boolean
local function focus(project, which, insert)
  project.panel:focus(which, insert)
end

---@param project agent.Project
local function close(project)
  project.panel:close()
end

---@param project agent.Project
local function help(project)
  local block, all = Block.new(), M.bindings(project)
  for _, group in ipairs({ { 'input', 'Prompt' }, { 'chat', 'Chat' }, { 'approval', 'Approvals, in the chat' } }) do
    block:line({ { group[2], 'AgentTitle' } })
    for _, binding in ipairs(all[group[1]]) do
      local key = config.values.keys[group[1]][binding[1]]
      if key then
        block:keys({ { key, (' '):rep(math.max(7 - #key, 0)) .. binding[2] } })
      end
    end
  end
  Sheet.open('Keys', { block }, { width = 64 })
end

---@param project agent.Project
---@return table<string, agent.Binding[]>
function M.bindings(project)
  local function act(fn, first, second)
    return function()
      fn(project, first, second)
    end
  end
  local shared = {
    { 'cancel', 'Cancel the turn', act(turns.cancel) },
    { 'close', 'Close the chat', act(close) },
    { 'help', 'List the keys', act(help) },
  }
  return {
    input = vim.list_extend({
      { 'send', 'Send, or steer the running turn', act(turns.submit) },
      { 'send_insert', 'The same, in Insert mode too', act(turns.submit), mode = { 'n', 'i' } },
      { 'queue', 'Queue for the next turn', act(turns.submit, true), mode = { 'n', 'i' } },
      { 'switch', 'Go to the chat', act(focus, 'chat') },
    }, shared),
    chat = vim.list_extend({
      { 'open', 'Unfold; then open the file, output or sub-agent', act(open) },
      { 'input', 'Write a message', act(focus, 'prompt', true) },
      { 'switch', 'Go to the prompt', act(focus, 'prompt') },
      { 'rewind', 'Rewind to before this turn', act(rewind_here) },
      { 'parent', 'Leave a sub-agent', act(leave_sub_agent) },
      { 'next_prompt', 'Next prompt', act(jump_to_prompt, true) },
      { 'prev_prompt', 'Previous prompt', act(jump_to_prompt, false) },
    }, shared),
    approval = approvals.bindings(project),
  }
end

---@param project agent.Project
---@param panel agent.Panel
function M.bind(project, panel)
  local chat, all = panel.transcript.page.buf, M.bindings(project)
  window.bind(panel.prompt.buf, 'input', all.input)
  window.bind(chat, 'chat', all.chat)
  window.bind(chat, 'approval', all.approval)
  approvals.bind_choices(project, chat)
end

return M

-- Sending messages, and starting and stopping turns.
local Client = require('agent-lsp.client')
local approvals = require('agent-lsp.approvals')
local editor = require('agent-lsp.editor')
local mention = require('agent-lsp.chat.mention')
local task = require('agent-lsp.task')
local text = require('agent-lsp.text')
local window = require('agent-lsp.ui.window')

local api = vim.api

local M = {}

---The tasks that wait for a project's new thread, so that two quick messages make one thread.
---@type table<agent.Project, function[]>
local creating = {}

---@param project agent.Project
---@return agent.Error?
local function create_thread(project)
  if creating[project] then
    return (task.await(function(resume)
      table.insert(creating[project], resume)
    end))
  end
  local waiting = {}
  creating[project] = waiting
  local err, result = project:try('thread/create', vim.tbl_extend('force', project.draft, { requestId = Client.key() }))
  creating[project] = nil
  if not err then
    project.threads[result.thread.id] = result.thread
    project:show(result.thread.id)
  end
  for _, resume in ipairs(waiting) do
    vim.schedule(function()
      resume(err)
    end)
  end
  return err
end

---@param project agent.Project
---@param message string
---@param queue? boolean
---@return agent.Error?
local function deliver(project, message, queue)
  local input = project.panel.prompt:parts(message)
  local err = not project.thread_id and create_thread(project)
  if err then
    return err
  end
  local thread_id = project.thread_id
  local function try(method)
    return (project:try(method, { threadId = thread_id, input = input, requestId = Client.key() }))
  end
  if queue then
    return try('turn/queue')
  end
  err = try('turn/start')
  if err and err.code == 'turn_active' then
    err = try('turn/steer')
  end
  if err and err.code == 'no_active_turn' then
    err = try('turn/queue')
  end
  return err
end

---Starts a turn, or steers the one that runs. A message that is refused goes back to the prompt.
---@param project agent.Project
---@param message string
---@param queue? boolean Wait for the running turn to end.
function M.send(project, message, queue)
  local panel = project.panel
  if panel:is_open() then
    window.scroll_down(panel.wins.chat)
  end
  local err = deliver(project, message, queue)
  if err then
    panel.prompt:add(message)
    error(err, 0)
  end
  panel.prompt:release()
end

---Acts on the prompt's text: a message, the answer to a question, or a slash form of :Agent.
---@param project agent.Project
---@param queue? boolean
function M.submit(project, queue)
  local prompt = project.panel.prompt
  local message = task.need(vim.trim(prompt:text()):match('.+'))
  local question = not queue and approvals.question(project)
  if question then
    approvals.resolve(project, question, { decision = 'approve', answer = message })
    return prompt:set('')
  end
  prompt:set('')
  if not require('agent-lsp.commands').run_slash(project, message) then
    M.send(project, message, queue)
  end
end

---@param project agent.Project
---@param context agent.Context
---@return string mention
local function attachment(project, context)
  local buf, first, last = context.buf, context.first, context.last
  task.need(first or editor.is_file(buf), 'this buffer has no file; select the lines to attach')
  local path = editor.is_file(buf) and project:relative(editor.path(buf)) or 'buffer-' .. buf
  if not (first and last) then
    return mention.format({ type = 'file', path = path })
  end
  local lines = table.concat(api.nvim_buf_get_lines(buf, first - 1, last, true), '\n')
  return project.panel.prompt:capture({
    type = 'selection',
    path = path,
    startLine = first,
    endLine = last,
    text = lines,
  })
end

---@param project agent.Project
---@param context agent.Context
function M.add(project, context)
  project.panel.prompt:add(attachment(project, context) .. ' ')
  project.panel:focus('prompt', true)
end

---@param project agent.Project
---@param context agent.Context
---@param queue? boolean
function M.ask(project, context, queue)
  if context.text == '' and context.first then
    return M.add(project, context)
  elseif context.text == '' then
    return project.panel:focus('prompt', true)
  end
  local message = context.text .. (context.first and ' ' .. attachment(project, context) or '')
  project.panel:open()
  M.send(project, message, queue)
end

---@param project agent.Project
---@param context agent.Context
function M.queue(project, context)
  M.ask(project, context, true)
end

---@param project agent.Project
---@param context agent.Context
function M.diagnostics(project, context)
  local lines = {}
  for _, item in ipairs(vim.diagnostic.get(context.buf)) do
    if item.lnum + 1 >= (context.first or 1) and item.lnum < (context.last or math.huge) then
      local severity = vim.diagnostic.severity[item.severity]:lower()
      table.insert(lines, ('- line %d, %s: %s'):format(item.lnum + 1, severity, text.line(item.message)))
    end
  end
  task.need(#lines > 0, 'there are no diagnostics here')
  project.panel.prompt:add(('Diagnostics in %s\n%s\n'):format(attachment(project, context), table.concat(lines, '\n')))
  project.panel:focus('prompt', true)
end

---Takes waiting input back, into the prompt.
---@param project agent.Project
---@param queued agent.Queued
function M.withdraw(project, queued)
  project:call('queue/withdraw', { threadId = project.thread_id, queueId = queued.id })
  project.panel.prompt:add(queued.text)
  project.panel:focus('prompt')
end

---@param project agent.Project
function M.cancel(project)
  project:call('turn/cancel', { threadId = project:need_thread() })
end

---@param project agent.Project
function M.resume(project)
  project:call('turn/resume', { threadId = project:need_thread() })
end

---@param project agent.Project
function M.retry(project)
  project:call('turn/retry', { threadId = project:need_thread(), requestId = Client.key() })
end

return M

-- Finding threads, and changing the one in the chat.
local Block = require('agent-lsp.ui.block')
local Client = require('agent-lsp.client')
local Sheet = require('agent-lsp.ui.sheet')
local task = require('agent-lsp.task')
local text = require('agent-lsp.text')
local viewer = require('agent-lsp.ui.viewer')

local M = {}

local MORE = {}

---@param thread agent.Thread
---@return string
local function describe(thread)
  if thread == MORE then
    return '  Older threads…'
  end
  return (thread.unread and '● ' or '')
    .. text.join({
      thread.title == '' and 'Untitled' or text.line(thread.title, 60),
      thread.status ~= 'idle' and thread.status,
      text.ago(thread.updatedAt),
    })
end

---@param project agent.Project
---@param thread agent.Thread
local function show(project, thread)
  project.threads[thread.id] = thread
  project:show(thread.id)
  project.panel:open()
end

---@param project agent.Project
---@param title string
---@param params table Those of thread/list.
---@param none string
local function pick(project, title, params, none)
  local choice
  repeat
    local page = project:call('thread/list', params)
    task.need(page.threads[1], none)
    params.cursor = page.nextCursor
    choice = task.select(title, vim.list_extend(page.threads, { page.nextCursor and MORE }), describe)
  until choice ~= MORE
  show(project, choice)
end

---@param project agent.Project
function M.new(project)
  project:show(nil)
  project.panel:focus('prompt', true)
end

---@param project agent.Project
function M.pick(project)
  pick(project, 'Threads', {}, 'this project has no threads yet')
end

---@param project agent.Project
function M.archived(project)
  pick(project, 'Archived threads', { archived = true }, 'no thread is archived')
end

---@param project agent.Project
---@param context agent.Context
function M.search(project, context)
  local query = context.text ~= '' and context.text or task.input('Search threads: ')
  pick(project, 'Threads with ' .. query, { query = query }, 'no thread holds ' .. query)
end

---Forks after the turn under the chat's cursor, or else after the last.
---@param project agent.Project
---@param context agent.Context
function M.fork(project, context)
  local params = { threadId = project:need_thread(), turnId = context.turn, requestId = Client.key() }
  show(project, project:call('thread/fork', params).thread)
  task.say('now in a fork; files are as they were')
end

---@param project agent.Project
function M.branch(project)
  local id = project:need_thread()
  local branches = project:call('thread/branches', { threadId = id }).branches
  task.need(branches[2], 'this thread has one branch; a rewind or a retry makes another')
  local branch = task.select('Branches', branches, function(item)
    return text.join({ text.line(item.title, 60), item.current and 'current', text.ago(item.updatedAt) })
  end)
  show(project, project:call('thread/switch', { threadId = id, leafId = branch.leafId }).thread)
end

---@param project agent.Project
---@param context agent.Context
function M.rename(project, context)
  local id = project:need_thread()
  local title = context.text ~= '' and context.text or task.input('Title: ', project:thread().title)
  project:call('thread/update', { threadId = id, title = title })
end

---Archives the thread, or brings an archived one back.
---@param project agent.Project
function M.archive(project)
  local id = project:need_thread()
  local archived = not project:thread().archived
  project:call('thread/update', { threadId = id, archived = archived })
  if archived then
    project:show(nil)
  end
  task.say(archived and 'archived; :Agent archived lists it' or 'this thread is no longer archived')
end

---@param project agent.Project
function M.delete(project)
  local id = project:need_thread()
  task.confirm(('Delete "%s" for good?'):format(text.line(project:thread().title, 60)), 'Delete')
  project:call('thread/delete', { threadId = id })
end

---@param project agent.Project
function M.compact(project)
  local id = project:need_thread()
  task.say('compacting…')
  project:call('thread/compact', { threadId = id })
  task.say('compacted')
end

---@param project agent.Project
function M.clear(project)
  project:call('thread/clear', { threadId = project:need_thread() })
end

---Opens the transcript, without secrets, in a new buffer.
---@param project agent.Project
function M.export(project)
  local lines = text.lines(project:call('thread/export', { threadId = project:need_thread() }).text)
  viewer.open({ { label = 'Transcript · :w FILE saves it', lines = lines } }, 'thread.md')
end

---@param project agent.Project
function M.context(project)
  local context, block = project:call('thread/context', { threadId = project:need_thread() }), Block.new()
  for _, part in ipairs(context.parts) do
    local name, cells = text.line(part.name, 22), math.ceil(24 * part.tokens / math.max(context.tokens, part.tokens, 1))
    block:line({
      { name },
      { ('%s%6s  '):format((' '):rep(23 - vim.fn.strchars(name)), text.tokens(part.tokens)) },
      { ('■'):rep(cells), 'AgentBusy' },
    })
  end
  local usage = context.usage
  local spent = text.join({
    text.tokens(usage.inputTokens + (usage.cacheWriteTokens or 0)) .. ' in',
    usage.cacheReadTokens and text.tokens(usage.cacheReadTokens) .. ' cached' or false,
    text.tokens(usage.outputTokens) .. ' out',
    usage.cost and text.cost(usage.cost) or false,
  })
  block:gap():line({ { 'All turns: ' .. spent, 'AgentMuted' } })
  if context.summary then
    block:gap():line({ { 'Summary of earlier turns', 'AgentTitle' } }):quote(context.summary, 'AgentMuted')
  end
  local title = ('Context: %s of %s tokens'):format(text.tokens(context.tokens), text.tokens(context.window))
  Sheet.open(title, { block }, { width = 60 })
end

return M

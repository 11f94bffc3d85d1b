-- One project's connection, and what the server has said about it.
local Client = require('agent-lsp.client')
local Marks = require('agent-lsp.review.marks')
local Panel = require('agent-lsp.chat.panel')
local config = require('agent-lsp.config')
local editor = require('agent-lsp.editor')
local task = require('agent-lsp.task')

local api = vim.api

local FRAME_MS = 16

---@class agent.Summary
---@field state 'idle'|'running'|'waiting'|'interrupted'|'offline'
---@field approvals integer Pending in any thread.
---@field unread integer
---@field context_tokens integer
---@field context_window integer
---@field cost number
---@field thread? agent.Thread

---@class agent.Project: agent.Listener
---@field root string
---@field client agent.Client
---@field panel agent.Panel
---@field marks agent.Marks
---@field thread_id? string The thread in the chat; nil until a new one gets its first message.
---@field draft { model?: string, mode?: string, effort?: string } The settings for that new thread.
---@field threads table<string, agent.Thread>
---@field approvals agent.Approval[] Pending.
---@field activity table<string, string> The last tool call of each sub-agent.
---@field status? agent.Status
---@field private drawing? boolean
---@field private announced? agent.Summary
---@field private chosen? boolean The user has picked a thread, or a new one.
local Project = {}
Project.__index = Project

---@type table<string, agent.Project>
local projects = {}

---@param name string
---@param data table
local function emit(name, data)
  api.nvim_exec_autocmds('User', { pattern = 'AgentLsp' .. name, data = data, modeline = false })
end

---The working directory's repository, unless the buffer's file lies outside it and in another.
---@param buf integer
---@return string
local function root_of(buf)
  local root = config.values.root(buf)
  if not root then
    local cwd = vim.fn.getcwd()
    root = vim.fs.root(cwd, '.git') or cwd
    if editor.is_file(buf) and not vim.startswith(editor.path(buf), root .. '/') then
      root = vim.fs.root(editor.path(buf), '.git') or root
    end
  end
  return vim.fs.normalize(vim.uv.fs_realpath(root) or root, { expand_env = false })
end

---Cheap enough for a statusline: a buffer's root is worked out once per name and directory.
---@return string
local function current_root()
  local buf = api.nvim_get_current_buf()
  local key, known = vim.fn.getcwd() .. '\n' .. api.nvim_buf_get_name(buf), vim.b.agent_lsp_root
  if not known or (known.key and known.key ~= key) then
    known = { key = key, root = root_of(buf) }
    vim.b.agent_lsp_root = known
  end
  return known.root
end

---The current buffer's project, if it is in use.
---@return agent.Project?
function Project.find()
  return projects[current_root()]
end

---The current buffer's project.
---@return agent.Project
function Project.get()
  local root = current_root()
  if not projects[root] then
    require('agent-lsp.ui.highlights').define()
    local self = setmetatable({ root = root, draft = {}, threads = {}, approvals = {}, activity = {} }, Project)
    self.client = Client.new(root, self)
    self.panel = Panel.new(self)
    self.marks = Marks.new(self)
    projects[root] = self
  end
  return projects[root]
end

---Sends a request from a task.
---@param method string
---@param params? table
---@return agent.Error?, any
function Project:try(method, params)
  return task.await(function(resume)
    self.client:request(method, params, resume)
  end)
end

---Sends a request from a task, which an error ends.
---@param method string
---@param params? table
---@return any
function Project:call(method, params)
  local err, result = self:try(method, params)
  if err then
    error(err, 0)
  end
  return result
end

---Reads a list to its end.
---@param method string
---@param params table
---@param field string
---@return any[]
function Project:list(method, params, field)
  local items, cursor = {}, nil
  repeat
    local page = self:call(method, vim.tbl_extend('force', params, { cursor = cursor, limit = 1000 }))
    vim.list_extend(items, page[field])
    cursor = page.nextCursor
  until not cursor
  return items
end

---@return agent.Thread?
function Project:thread()
  return self.threads[self.thread_id]
end

---The pending approvals of the chat's thread.
---@return agent.Approval[]
function Project:waiting()
  return vim.tbl_filter(function(approval)
    return self.thread_id ~= nil and (approval.threadId == self.thread_id or approval.agentId == self.thread_id)
  end, self.approvals)
end

---The chat's thread, for an action that needs one.
---@return string
function Project:need_thread()
  return task.need(self.thread_id, 'this thread is empty; pick another with :Agent threads')
end

---@param path string As the server gives it.
---@return string
function Project:absolute(path)
  return vim.fn.isabsolutepath(path) == 1 and path or vim.fs.joinpath(self.root, path)
end

---@param path string
---@return string
function Project:relative(path)
  return vim.startswith(path, self.root .. '/') and path:sub(#self.root + 2) or path
end

---Puts a thread in the chat; nil starts a new one.
---@param id? string
function Project:show(id)
  self.thread_id, self.draft, self.chosen = id, {}, true
  self.panel.transcript:load()
  self.marks:refresh()
  self:changed()
end

---@return agent.Summary
function Project:summary()
  local thread, unread = self:thread(), 0
  for _, other in pairs(self.threads) do
    unread = unread + (other.unread and not other.parentId and not other.archived and 1 or 0)
  end
  return {
    state = not self.client.lsp and 'offline' or thread and thread.status or 'idle',
    approvals = #self.approvals,
    unread = unread,
    context_tokens = thread and thread.contextTokens or 0,
    context_window = thread and thread.contextWindow or 0,
    cost = thread and thread.usage.cost or 0,
    thread = thread,
  }
end

---Draws the present state soon, and at most once a frame.
function Project:changed()
  if self.drawing then
    return
  end
  self.drawing = true
  vim.defer_fn(function()
    self.drawing = false
    self.panel:draw()
    local summary = self:summary()
    if not vim.deep_equal(summary, self.announced) then
      self.announced = summary
      vim.cmd.redrawstatus({ bang = true })
      emit('Status', { root = self.root, status = summary })
    end
  end, FRAME_MS)
end

function Project:refresh_status()
  self.client:request('workspace/status', nil, function(_, status)
    self.status = status or self.status
    self:changed()
  end)
end

---Catches up with all that happened while there was no connection.
function Project:on_connect()
  self:refresh_status()
  task.run(function()
    local recent = self:call('thread/list').threads
    for id in pairs(self.threads) do
      self.threads[id] = id == self.thread_id and self:thread() or nil
    end
    for _, thread in ipairs(recent) do
      self.threads[thread.id] = thread
    end
    local last = recent[1]
    if self.thread_id then
      self.panel.transcript:load()
      self.marks:refresh()
    elseif not self.chosen and last and (last.unread or last.status ~= 'idle') then
      self:show(last.id)
    end
    self.approvals = self:list('approval/list', {}, 'approvals')
    self:changed()
  end)
end

function Project:on_disconnect()
  if self.client.problem and not self.panel:is_open() then
    task.complain(self.client.problem)
  end
  self:changed()
end

---@type table<string, fun(self: agent.Project, params: table)>
local on = {}

on['thread/updated'] = function(self, params)
  self.threads[params.thread.id] = params.thread
end

on['thread/deleted'] = function(self, params)
  self.threads[params.threadId] = nil
  if params.threadId == self.thread_id then
    self:show(nil)
  end
end

on['thread/entry'] = function(self, params)
  local thread = self.threads[params.threadId]
  if thread and thread.parentId and params.entry.call then
    self.activity[thread.id] = params.entry.call.title
  end
end

on['turn/completed'] = function(self, params)
  local thread = self.threads[params.threadId]
  self.activity[params.threadId] = nil
  if not thread or thread.parentId then
    return
  end
  if params.failure then
    self:refresh_status()
  end
  if params.status ~= 'cancelled' and not self.panel:shows(thread.id) then
    local outcome = params.failure and 'failed: ' .. params.failure.message or 'finished: ' .. thread.title
    task.say(outcome, params.failure and vim.log.levels.WARN)
  end
  emit('TurnCompleted', vim.tbl_extend('force', params, { root = self.root }))
end

on['approval/resolved'] = function(self, params)
  self.approvals = vim.tbl_filter(function(approval)
    return approval.id ~= params.approval.id
  end, self.approvals)
end

on['approval/requested'] = function(self, params)
  on['approval/resolved'](self, params)
  table.insert(self.approvals, params.approval)
  if not self.panel:shows(params.approval.threadId) then
    task.say('waiting for you (:Agent approvals): ' .. params.approval.title, vim.log.levels.WARN)
  end
  emit('Approval', { root = self.root, approval = params.approval })
end

on['workspace/didEdit'] = function(self, params)
  editor.reload(params.changes)
  self.marks:refresh()
  emit('Edit', { root = self.root, changes = params.changes })
end

---@param method string
---@param params table
function Project:on_notification(method, params)
  self:changed()
  if (params.threadId or params.thread and params.thread.id) == self.thread_id and self.thread_id then
    self.panel.transcript:receive(method, params)
  end
  if on[method] then
    on[method](self, params)
  end
end

return Project

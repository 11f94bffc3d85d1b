-- The chat's page: one top block, the entries, what is streaming, and the bottom blocks.
local Block = require('agent-lsp.ui.block')
local Page = require('agent-lsp.ui.page')
local entries = require('agent-lsp.chat.entries')
local frame = require('agent-lsp.chat.frame')
local task = require('agent-lsp.task')
local window = require('agent-lsp.ui.window')

local api = vim.api

---Entries in one read, and bytes kept of a running command's output.
local PAGE, LIVE_BYTES = 60, 4096

---What has streamed since the last entry.
---@class agent.Stream
---@field unwritten string[] Text that is not yet in the buffer.
---@field reasoning string
---@field thought? agent.Block
---@field thinking? boolean The reasoning has grown since it was drawn.
---@field text? agent.Block

---@class agent.Transcript
---@field page agent.Page
---@field retrying? string
---@field unfinished? boolean The last turn failed or was cancelled.
---@field private project agent.Project
---@field private bottom agent.Block[]
---@field private stream agent.Stream
---@field private calls table<string, agent.CallView>
---@field private outcomes table<string, agent.Entry> Results whose calls lie in an older page.
---@field private live table<agent.CallView, true> Calls whose output has grown since it was drawn.
---@field private first? agent.Entry
---@field private last? agent.Entry
---@field private more? boolean
---@field private branch? integer
---@field private delta? { turnId: string?, seq: integer } The last one taken.
---@field private backlog? table[] Notifications that wait for the read under way.
---@field private paging? table Identifies the read of an older page that is under way.
local Transcript = {}
Transcript.__index = Transcript

---@param project agent.Project
---@return agent.Transcript
function Transcript.new(project)
  local self = setmetatable({ project = project, page = Page.new('agentchat') }, Transcript)
  self:reset(frame.welcome())
  api.nvim_create_autocmd('CursorMoved', {
    buffer = self.page.buf,
    callback = function()
      if vim.fn.line('.') == 1 then
        self:load_older()
      end
    end,
  })
  return self
end

---@private
---@param top agent.Block
function Transcript:reset(top)
  self.bottom, self.calls, self.outcomes, self.live = { Block.new():gap() }, {}, {}, {}
  self.stream = { unwritten = {}, reasoning = '' }
  self.first, self.last, self.more, self.delta = nil, nil, nil, nil
  self.backlog, self.paging, self.retrying, self.unfinished = nil, nil, nil, nil
  self.page:set({ top, self.bottom[1] })
end

---Makes a change, and keeps the windows that were at the end there.
---@private
---@param change fun()
function Transcript:following(change)
  local last, tick = api.nvim_buf_line_count(self.page.buf), vim.b[self.page.buf].changedtick
  local wins = vim.tbl_filter(function(win)
    local away = win ~= api.nvim_get_current_win()
    return vim.fn.line('.', win) == last or away and vim.fn.line('w$', win) == last
  end, vim.fn.win_findbuf(self.page.buf))
  change()
  for _, win in ipairs(tick ~= vim.b[self.page.buf].changedtick and wins or {}) do
    window.scroll_down(win)
  end
end

---@private
---@param blocks agent.Block[]
function Transcript:push(blocks)
  self.page:splice(#self.page.blocks - #self.bottom + 1, 0, blocks)
end

---@private
---@param list agent.Entry[]
---@param previous? agent.Block The block that these follow.
---@return agent.Block[]
function Transcript:render(list, previous)
  for _, entry in ipairs(list) do
    if entry.result then
      self.outcomes[entry.result.callId] = entry
    end
  end
  local blocks = {}
  for _, entry in ipairs(list) do
    if entry.call then
      local above = blocks[#blocks] or previous
      local view = { entry = entry, tight = above and above.data.call ~= nil, outcome = self.outcomes[entry.id] }
      view.block, self.calls[entry.id], self.outcomes[entry.id] = entries.call(view), view, nil
      table.insert(blocks, view.block)
    else
      vim.list_extend(blocks, entries.blocks(entry))
    end
  end
  return blocks
end

---@private
---@param view agent.CallView
function Transcript:redraw_call(view)
  local old = assert(view.block)
  view.block, self.live[view] = entries.call(view), nil
  self.page:replace(old, { view.block })
end

---Puts blocks in place of what has streamed.
---@private
---@param blocks agent.Block[]
function Transcript:settle(blocks)
  local stream = self.stream
  self.stream = { unwritten = {}, reasoning = '' }
  if stream.thought then
    self.page:replace(stream.thought, { #blocks > 1 and table.remove(blocks, 1) or nil })
  end
  if stream.text then
    self.page:replace(stream.text, blocks)
  else
    self:push(blocks)
  end
end

---@private
---@param entry agent.Entry
function Transcript:add(entry)
  self.first, self.last, self.retrying = self.first or entry, entry, nil
  self.unfinished = entry['end'] and entry['end'].status ~= 'completed'
  local view = entry.result and self.calls[entry.result.callId]
  if view then
    view.outcome = entry
    self:redraw_call(view)
  elseif entry.kind == 'assistant' or entry.kind == 'turnEnd' then
    self:settle(entries.blocks(entry))
  else
    if entry.call then
      self:settle({})
    end
    self:push(self:render({ entry }, self.page.blocks[#self.page.blocks - #self.bottom]))
  end
end

---@private
---@param delta agent.Delta
function Transcript:take(delta)
  local due = self.delta and self.delta.turnId == delta.turnId and self.delta.seq + 1 or delta.seq
  if delta.seq < due then
    return
  elseif delta.seq > due then
    delta.text = '[…]' .. delta.text
  end
  self.delta, self.retrying = delta, nil
  local stream, view = self.stream, self.calls[delta.callId]
  if delta.kind == 'text' then
    table.insert(stream.unwritten, delta.text)
  elseif delta.kind == 'reasoning' then
    stream.reasoning, stream.thinking = stream.reasoning .. delta.text, true
  elseif view and not view.outcome then
    view.live, self.live[view] = ((view.live or '') .. delta.text):sub(-LIVE_BYTES), true
  end
end

---@private
function Transcript:draw_stream()
  local stream = self.stream
  local more = table.concat(stream.unwritten):gsub('\r\n', '\n')
  local begins = more ~= '' and not stream.text
  if stream.thinking or begins and stream.thought then
    local old = stream.thought
    stream.thought, stream.thinking = entries.reasoning(stream.reasoning, more == '' and not stream.text), false
    if old then
      self.page:replace(old, { stream.thought })
    else
      self:push({ stream.thought })
    end
  end
  if begins then
    stream.text = Block.new():gap():gap()
    self:push({ stream.text })
  end
  if more ~= '' then
    stream.unwritten = {}
    self.page:append(stream.text, more)
  end
  for view in pairs(self.live) do
    self:redraw_call(view)
  end
end

---@param block agent.Block
---@return table
local function content(block)
  return { block.lines, block.data }
end

---Writes what has streamed and the present state to the buffer.
function Transcript:draw()
  self:following(function()
    self:draw_stream()
    local bottom = frame.bottom(self.project, self)
    if not vim.deep_equal(vim.tbl_map(content, bottom), vim.tbl_map(content, self.bottom)) then
      self.page:splice(#self.page.blocks - #self.bottom + 1, #self.bottom, bottom)
      self.bottom = bottom
    end
  end)
end

---Takes a notification about the chat's thread.
---@param method string
---@param params table
function Transcript:receive(method, params)
  if self.backlog then
    table.insert(self.backlog, { method, params })
  elseif method == 'turn/delta' then
    self:take(params)
  elseif method == 'turn/retrying' then
    local wait = math.ceil(params.waitMs / 1000)
    self:following(function()
      self:settle({})
    end)
    self.retrying = ('Trying again in %d s (attempt %d): %s'):format(wait, params.attempt, params.reason)
  elseif method == 'thread/updated' and params.thread.branch > (self.branch or 0) then
    self:load()
  elseif method == 'thread/entry' and not (self.last and params.entry.seq <= self.last.seq) then
    if params.entry.parentId ~= (self.last and self.last.id) then
      return self:load()
    end
    self:following(function()
      self:add(params.entry)
    end)
  end
end

---@private
---@param page table The result of thread/read.
---@param backlog table[]
function Transcript:fill(page, backlog)
  self:reset(frame.top(page.hasMore))
  self:push(self:render(page.entries))
  self.first, self.last = page.entries[1], page.entries[#page.entries]
  self.more, self.branch = page.hasMore, page.thread.branch
  self.unfinished = self.last and self.last['end'] and self.last['end'].status ~= 'completed'
  if page.partial then
    local reasoning = page.partial.reasoning
    self.stream = { unwritten = { page.partial.text }, reasoning = reasoning or '', thinking = reasoning ~= nil }
    self.delta = { turnId = page.thread.turnId, seq = page.partial.seq }
  end
  -- All that came before an entry which the page holds is in the page too.
  local from = 1
  for index, held in ipairs(backlog) do
    from = held[2].entry and self.last and held[2].entry.seq <= self.last.seq and index + 1 or from
  end
  self.project.threads[page.thread.id] = page.thread
  for _, held in ipairs(vim.list_slice(backlog, from)) do
    self.project.threads[page.thread.id] = held[2].thread or self.project.threads[page.thread.id]
    self:receive(held[1], held[2])
  end
end

---Reads the newest page of the project's thread.
function Transcript:load()
  local project, backlog = self.project, {}
  if not project.thread_id then
    return self:reset(frame.welcome())
  end
  self.backlog = backlog
  project.client:request('thread/read', { threadId = project.thread_id, limit = PAGE }, function(err, page)
    if self.backlog ~= backlog or err and (not err.code or err.code == 'disconnected') then
      return
    elseif err then
      task.complain(err.message)
      return project:show(nil)
    end
    self:fill(page, backlog)
    for _, win in ipairs(vim.fn.win_findbuf(self.page.buf)) do
      window.scroll_down(win)
    end
    project:changed()
  end)
end

---Adds the page before the oldest entry shown, if there is one.
function Transcript:load_older()
  if not self.more or self.paging or self.backlog then
    return
  end
  local params = { threadId = self.project.thread_id, before = self.first.id, limit = PAGE }
  self.paging = params
  self.project.client:request('thread/read', params, function(err, page)
    if self.paging ~= params then
      return
    end
    self.paging = nil
    if err then
      return task.report(err)
    end
    self.first, self.more = page.entries[1] or self.first, page.hasMore
    local before = api.nvim_buf_line_count(self.page.buf)
    self.page:splice(2, 0, self:render(page.entries))
    self.page:splice(1, 1, { frame.top(self.more) })
    for _, win in ipairs(vim.fn.win_findbuf(self.page.buf)) do
      if vim.fn.line('.', win) == 1 then
        api.nvim_win_set_cursor(win, { api.nvim_buf_line_count(self.page.buf) - before + 1, 0 })
      end
    end
  end)
end

return Transcript

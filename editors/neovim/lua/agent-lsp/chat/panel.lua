-- The chat's two windows: the transcript, and the prompt under it.
local Prompt = require('agent-lsp.chat.prompt')
local Transcript = require('agent-lsp.chat.transcript')
local config = require('agent-lsp.config')
local text = require('agent-lsp.text')
local window = require('agent-lsp.ui.window')

local api = vim.api

local SPINNER, SPIN_MS = { '⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏' }, 100

---@class agent.Panel
---@field transcript agent.Transcript
---@field prompt agent.Prompt
---@field wins? { chat: integer, prompt: integer }
---@field private project agent.Project
---@field private spinner uv.uv_timer_t
---@field private marked? agent.Thread The state of the thread that was last marked read.
local Panel = {}
Panel.__index = Panel

---@return integer
local function width()
  local wanted = config.values.window.width
  return math.max(math.floor(wanted < 1 and wanted * vim.o.columns or wanted), 1)
end

---@param project agent.Project
---@return agent.Panel
function Panel.new(project)
  local self = setmetatable({ project = project, spinner = assert(vim.uv.new_timer()) }, Panel)
  self:create()
  api.nvim_create_autocmd('WinClosed', {
    callback = function(event)
      local wins = self.wins
      if wins and vim.list_contains({ wins.chat, wins.prompt }, tonumber(event.match)) then
        vim.schedule(function()
          if self.wins == wins then
            self:close()
          end
        end)
      end
    end,
  })
  api.nvim_create_autocmd({ 'TabEnter', 'WinResized', 'VimResized' }, {
    callback = function(event)
      if event.event == 'VimResized' and self:is_open() then
        api.nvim_win_set_width(self.wins.chat, width())
      end
      project:changed()
    end,
  })
  return self
end

---Makes the buffers, and makes them again whenever the user deletes one.
---@private
function Panel:create()
  local project = self.project
  self.transcript, self.prompt = Transcript.new(project), Prompt.new(project)
  local bufs = { chat = self.transcript.page.buf, prompt = self.prompt.buf }
  local group = api.nvim_create_augroup('agent-lsp.panel.' .. bufs.chat, {})
  local function recreate()
    api.nvim_del_augroup_by_id(group)
    self:create()
    self.transcript:load()
    vim.schedule(function()
      self:close()
      for _, buf in ipairs(vim.tbl_filter(api.nvim_buf_is_valid, vim.tbl_values(bufs))) do
        api.nvim_buf_delete(buf, { force = true })
      end
    end)
  end
  for name, buf in pairs(bufs) do
    name = 'agent://' .. name
    api.nvim_buf_set_name(buf, vim.fn.bufexists(name) == 0 and name or name .. '/' .. buf)
    vim.b[buf].agent_lsp_root = { root = project.root }
    api.nvim_create_autocmd('BufUnload', {
      group = group,
      buffer = buf,
      callback = function()
        if vim.v.exiting == vim.NIL then
          recreate()
        end
      end,
    })
  end
  require('agent-lsp.chat.keys').bind(project, self)
end

---Whether the chat is open in this tab page.
---@return boolean
function Panel:is_open()
  return self.wins ~= nil
    and api.nvim_win_is_valid(self.wins.chat)
    and api.nvim_win_is_valid(self.wins.prompt)
    and api.nvim_win_get_tabpage(self.wins.chat) == api.nvim_get_current_tabpage()
end

---@param thread_id string
---@return boolean
function Panel:shows(thread_id)
  return self:is_open() and self.project.thread_id == thread_id
end

---Opens the chat in this tab page, and leaves the cursor where it is.
function Panel:open()
  if self:is_open() then
    return
  end
  self:close()
  local options, page = config.values.window, self.transcript.page
  local chat = api.nvim_open_win(page.buf, false, { split = options.side, win = -1, width = width() })
  page:dress(chat)
  local prompt = api.nvim_open_win(self.prompt.buf, false, { split = 'below', win = chat })
  window.dress(prompt, { winfixheight = true, winfixwidth = true })
  vim.wo[chat].winfixwidth = true
  if vim.o.laststatus ~= 3 then
    vim.wo[chat][0].statusline = "%#WinSeparator#%{repeat('─', winwidth(0))}"
  end
  self.wins = { chat = chat, prompt = prompt }
  self:draw()
  window.scroll_down(chat)
  self.project:refresh_status()
end

function Panel:close()
  local wins = self.wins or {}
  self.wins = nil
  for _, win in ipairs(vim.tbl_filter(api.nvim_win_is_valid, vim.tbl_values(wins))) do
    if not pcall(api.nvim_win_close, win, true) then
      -- The last window cannot close, so an empty one takes its place.
      vim.cmd('new')
      api.nvim_win_close(win, true)
    end
  end
end

---@param which 'chat'|'prompt'
---@param insert? boolean
function Panel:focus(which, insert)
  self:open()
  api.nvim_set_current_win(self.wins[which])
  if insert then
    api.nvim_win_set_cursor(0, { api.nvim_buf_line_count(0), 0 })
    vim.cmd('startinsert!')
  end
end

---@private
---@param summary agent.Summary
---@return string
function Panel:prompt_bar(summary)
  local project, thread = self.project, summary.thread
  local settings = thread or vim.tbl_extend('keep', project.draft, project.status or {})
  local state = ''
  if summary.approvals > 0 then
    state = window.bar('AgentWarning', text.count(summary.approvals, 'approval')) .. ' '
  elseif summary.state == 'running' then
    state = window.bar('AgentBusy', SPINNER[math.floor(vim.uv.now() / SPIN_MS) % #SPINNER + 1] .. ' working') .. ' '
  elseif summary.state == 'offline' then
    state = window.bar('AgentMuted', project.client.problem and 'offline' or 'connecting') .. ' '
  end
  local model = text.join({ (settings.model or ''):match('[^/]*$'), settings.effort or false })
  local mode = window.bar(settings.mode == 'full' and 'AgentError' or 'AgentTitle', settings.mode or '')
  return ' ' .. mode .. ' %<' .. window.bar('AgentMuted', model) .. '%= ' .. state
end

---@private
---@param win integer
---@param bar string
local function set_bar(win, bar)
  if vim.wo[win].winbar ~= bar then
    vim.wo[win][0].winbar = bar
  end
end

---@private
function Panel:draw_bars()
  local summary = self.project:summary()
  local thread, usage = summary.thread, text.usage(summary)
  local title = thread and (thread.parentId and '↳ ' or '') .. thread.title or ''
  local room = math.max(api.nvim_win_get_width(self.wins.chat) - vim.fn.strchars(usage) - 4, 8)
  title = window.bar('AgentTitle', text.line(title == '' and 'New thread' or title, room))
  set_bar(self.wins.chat, ' ' .. title .. '%= ' .. window.bar('AgentMuted', usage) .. ' ')
  set_bar(self.wins.prompt, self:prompt_bar(summary))
  if summary.state == 'running' and not self.spinner:is_active() then
    self.spinner:start(SPIN_MS, 0, function()
      self.project:changed()
    end)
  end
end

function Panel:draw()
  if self:is_open() then
    self:draw_bars()
    self.prompt:draw(self.wins.prompt)
  end
  self.transcript:draw()
  local thread = self.project:thread()
  if thread and thread.unread and thread ~= self.marked and self:is_open() then
    self.marked = thread
    self.project.client:request('thread/update', { threadId = thread.id, unread = false }, function() end)
  end
end

return Panel

-- The buffer in which the user writes.
local complete = require('agent-lsp.chat.complete')
local config = require('agent-lsp.config')
local mention = require('agent-lsp.chat.mention')
local text = require('agent-lsp.text')
local window = require('agent-lsp.ui.window')

local api = vim.api
local namespace = api.nvim_create_namespace('agent-lsp.prompt')

local REDRAW_ON =
  { 'TextChanged', 'TextChangedI', 'TextChangedP', 'InsertEnter', 'InsertLeave', 'BufEnter', 'BufLeave' }

---@class agent.Prompt
---@field buf integer
---@field private project agent.Project
---@field private captured table<string, agent.Part> Selections as they were when added, by mention.
---@field private height? integer
local Prompt = {}
Prompt.__index = Prompt

---@param project agent.Project
---@return agent.Prompt
function Prompt.new(project)
  local self = setmetatable({ project = project, buf = window.scratch('agentprompt'), captured = {} }, Prompt)
  -- Loading the queries takes longer than all else that opens the chat, so the windows are drawn first.
  vim.schedule(function()
    if api.nvim_buf_is_loaded(self.buf) then
      vim.treesitter.start(self.buf, 'markdown')
    end
  end)
  complete.attach(project, self.buf)
  api.nvim_create_autocmd(REDRAW_ON, {
    buffer = self.buf,
    callback = function()
      project:changed()
    end,
  })
  return self
end

---@return string
function Prompt:text()
  return table.concat(api.nvim_buf_get_lines(self.buf, 0, -1, true), '\n')
end

---@param content string
function Prompt:set(content)
  if api.nvim_get_current_buf() == self.buf and vim.startswith(api.nvim_get_mode().mode, 'i') then
    vim.fn.complete(vim.fn.col('.'), {})
  end
  api.nvim_buf_set_lines(self.buf, 0, -1, true, vim.split(content, '\n', { plain = true }))
  self.project:changed()
end

---Adds text after what the user has written.
---@param content string
function Prompt:add(content)
  local written = self:text()
  local space = content:find('\n') and '\n' or ' '
  self:set(written:find('%S$') and written .. space .. content or written .. content)
end

---Keeps a selection's text, so that it is sent as it was even if its lines move.
---@param part agent.Part
---@return string mention
function Prompt:capture(part)
  self.captured[mention.format(part)] = part
  return mention.format(part)
end

---A message's parts: its text, and each mention that names a selection or a file that exists.
---@param message string
---@return agent.Part[]
function Prompt:parts(message)
  local parts = { { type = 'text', text = message } }
  for _, part in ipairs(mention.parse(message)) do
    local path = self.project:absolute(part.path)
    local exists = vim.uv.fs_stat(path) or vim.fn.bufloaded(path) == 1
    table.insert(parts, self.captured[mention.format(part)] or exists and part or nil)
  end
  return parts
end

---Forgets the selections that the prompt no longer names.
function Prompt:release()
  local written = self:text()
  for name in pairs(self.captured) do
    self.captured[name] = written:find(name, 1, true) and self.captured[name] or nil
  end
end

---@private
---@return string
function Prompt:hint()
  local keys, thread = config.values.keys.input, self.project:thread()
  if api.nvim_get_current_buf() ~= self.buf then
    return 'Message the agent'
  end
  local typing = vim.fn.mode() == 'i'
  local send = typing and keys.send_insert or keys.send
  local function hint(key, action)
    return key and key .. ' ' .. action
  end
  if require('agent-lsp.approvals').question(self.project) then
    return text.join({ hint(send, 'answer'), not typing and hint(keys.switch, 'go to the question') })
  elseif thread and thread.status == 'waiting' then
    return text.join({ hint(keys.switch and (typing and '<Esc>' or '') .. keys.switch, 'go to the approval') })
  elseif thread and thread.status == 'running' then
    return text.join({ hint(send, 'steer'), hint(keys.queue, 'queue'), not typing and hint(keys.cancel, 'cancel') })
  end
  return text.join({ hint(send, 'send'), '@ file', '/ command' })
end

---Shows a hint while empty, and fits the window to the text.
---@param win integer
function Prompt:draw(win)
  api.nvim_buf_clear_namespace(self.buf, namespace, 0, -1)
  local lines = api.nvim_buf_line_count(self.buf)
  if api.nvim_buf_get_offset(self.buf, lines) <= 1 then
    local hint = { virt_text = { { self:hint(), 'AgentMuted' } }, virt_text_pos = 'overlay' }
    api.nvim_buf_set_extmark(self.buf, namespace, 0, 0, hint)
  end
  local least = config.values.window.input_height
  local most = math.max(math.floor(vim.o.lines / 3), least)
  local needed = api.nvim_win_text_height(win, { end_row = math.min(lines, most) - 1 }).all
  local height = math.min(math.max(needed, least), most)
  if height ~= self.height or vim.w[win].agent_lsp_sized == nil then
    self.height, vim.w[win].agent_lsp_sized = height, true
    api.nvim_win_set_height(win, height + 1)
    if needed <= most then
      vim.fn.win_execute(win, "call winrestview({'topline': 1, 'skipcol': 0})")
    end
  end
end

return Prompt

-- Buffers, windows and keys of the plugin's own.
local config = require('agent-lsp.config')
local task = require('agent-lsp.task')
local text = require('agent-lsp.text')

local api = vim.api

local M = {}

local PLAIN = {
  breakindent = true,
  breakindentopt = 'list:-1',
  colorcolumn = '',
  conceallevel = 0,
  cursorbind = false,
  cursorcolumn = false,
  cursorline = false,
  diff = false,
  fillchars = 'eob: ,fold: ,lastline: ',
  foldcolumn = '0',
  foldlevel = 0,
  foldmethod = 'manual',
  foldminlines = 1,
  linebreak = true,
  list = false,
  number = false,
  relativenumber = false,
  scrollbind = false,
  scrolloff = 0,
  showbreak = 'NONE',
  signcolumn = 'no',
  smoothscroll = false,
  spell = false,
  statuscolumn = ' ',
  winfixbuf = true,
  -- AgentPlain is left undefined: it takes a colour away.
  winhighlight = 'Folded:AgentPlain',
  wrap = true,
}

---A buffer with no file behind it and no modelines.
---@param filetype string
---@return integer
function M.scratch(filetype)
  local buf = api.nvim_create_buf(false, true)
  vim.bo[buf].formatlistpat = [=[^\s*\(\d\+[.)]\|[^[:keyword:][:space:]]\|[«·»]\)\s\+]=]
  vim.bo[buf].filetype = filetype
  return buf
end

---Sets a window up for prose. The options stay with its present buffer.
---@param win integer
---@param options table<string, any>
function M.dress(win, options)
  for name, value in pairs(vim.tbl_extend('force', PLAIN, options)) do
    vim.wo[win][0][name] = value
  end
end

---Measures the current window's lines from the end.
---@param height integer
---@return integer line The last that does not fit, or 0.
---@return integer below The rows of the lines after it.
---@return integer rows Its own.
local function overflow(height)
  local line, below = vim.fn.line('$'), 0
  while line > 0 do
    local rows = api.nvim_win_text_height(0, { start_row = line - 1, end_row = line - 1 }).all
    if below + rows > height then
      return line, below, rows
    end
    local fold = vim.fn.foldclosed(line)
    line, below = (fold > 0 and fold or line) - 1, below + rows
  end
  return 0, below, 0
end

---Puts the cursor on the last line, and shows as much above it as fits.
---
---Part of a paragraph shows only if the window would otherwise be half empty,
---because Neovim misdraws 'smoothscroll' together with 'linebreak'.
---@param win integer
function M.scroll_down(win)
  api.nvim_win_call(win, function()
    local info, options = vim.fn.getwininfo(win)[1], vim.wo[win][0]
    if options.smoothscroll then
      options.smoothscroll, options.linebreak = false, true
    end
    local line, below, rows = overflow(info.height)
    if line > 0 and below < info.height / 2 then
      options.smoothscroll, options.linebreak = true, false
      line, below, rows = overflow(info.height)
    end
    local view = { lnum = vim.fn.line('$'), col = 0, topline = line + 1, skipcol = 0 }
    if options.smoothscroll and line > 0 and below < info.height then
      view.topline, view.skipcol = line, (below + rows - info.height) * (info.width - info.textoff)
    end
    vim.fn.winrestview(view)
  end)
end

---Text for 'winbar', where it would otherwise be read as items and expressions.
---@param group string
---@param label string
---@return string
function M.bar(group, label)
  return ('%%#%s#%s%%*'):format(group, (text.line(label):gsub('%%', '%%%%')))
end

---@class agent.Binding
---@field [1] string The action's name in the `keys` option.
---@field [2] string What it does.
---@field [3] fun() Runs as a task.
---@field mode? string|string[]

---@param buf integer
---@param key string|false
---@param desc string
---@param run fun()
---@param mode? string|string[]
function M.map(buf, key, desc, run, mode)
  if key then
    vim.keymap.set(mode or 'n', key, function()
      task.run(run)
    end, { buffer = buf, desc = desc, nowait = true })
  end
end

---@param buf integer
---@param group string A table of the `keys` option.
---@param bindings agent.Binding[]
function M.bind(buf, group, bindings)
  for _, binding in ipairs(bindings) do
    M.map(buf, config.values.keys[group][binding[1]], binding[2], binding[3], binding.mode)
  end
end

---Moves to a window that can show a file, and makes one if this tab page has none.
function M.enter_editor()
  local wins = { api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr('#')) }
  for _, win in ipairs(vim.list_extend(wins, api.nvim_tabpage_list_wins(0))) do
    local ordinary = win ~= 0 and vim.fn.win_gettype(win) == '' and not vim.wo[win].winfixbuf
    if ordinary and vim.bo[api.nvim_win_get_buf(win)].buftype == '' and not vim.wo[win].diff then
      return api.nvim_set_current_win(win)
    end
  end
  vim.cmd(config.values.window.side == 'right' and 'topleft vnew' or 'botright vnew')
end

---@param path string
---@param line? integer
function M.edit(path, line)
  local buf = vim.fn.bufadd(vim.fn.fnamemodify(path, ':.'))
  if buf ~= api.nvim_get_current_buf() then
    M.enter_editor()
  end
  vim.cmd("normal! m'")
  vim.bo[buf].buflisted = true
  vim.cmd('hide buffer ' .. buf)
  if line then
    vim.fn.cursor(line, 1)
    vim.cmd('normal! ^zv')
  end
end

return M

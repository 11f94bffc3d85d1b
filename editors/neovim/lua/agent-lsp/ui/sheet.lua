-- A page in a floating window, for what the user asked to see.
local Page = require('agent-lsp.ui.page')
local text = require('agent-lsp.text')
local window = require('agent-lsp.ui.window')

local api = vim.api

---@class agent.Sheet
---@field page agent.Page
---@field win integer
local Sheet = {}
Sheet.__index = Sheet

---@param width integer
---@param height integer
---@return vim.api.keyset.win_config
local function centred(width, height)
  width, height = math.min(width, vim.o.columns - 4), math.min(height, vim.o.lines - 6)
  return {
    relative = 'editor',
    width = math.max(width, 1),
    height = math.max(height, 1),
    row = math.floor((vim.o.lines - height - 3) / 2),
    col = math.floor((vim.o.columns - width - 2) / 2),
  }
end

---@param hints { [1]: string|false, [2]: string }[]
---@return string[][]
local function footer(hints)
  local chunks = {}
  for _, hint in ipairs(hints) do
    if hint[1] then
      vim.list_extend(chunks, { { ' ' .. hint[1], 'AgentKey' }, { ' ' .. hint[2] .. ' ', 'AgentMuted' } })
    end
  end
  return chunks
end

---@param title string
---@param blocks agent.Block[]
---@param opts? { hints?: { [1]: string|false, [2]: string }[], width?: integer, height?: integer }
---@return agent.Sheet
function Sheet.open(title, blocks, opts)
  opts = opts or {}
  local page, width = Page.new('agentsheet'), opts.width or 72
  page:set(blocks)
  vim.bo[page.buf].bufhidden = 'wipe'
  vim.cmd.stopinsert()
  local config = vim.tbl_extend('force', centred(width, 1), {
    border = vim.o.winborder == '' and 'rounded' or nil,
    title = ' ' .. text.line(title, width - 4) .. ' ',
    footer = footer(vim.list_extend(opts.hints or {}, { { 'q', 'close' } })),
    footer_pos = 'center',
  })
  local win = api.nvim_open_win(page.buf, true, config)
  local self = setmetatable({ page = page, win = win }, Sheet)
  page:dress(win)
  vim.wo[win][0].winbar = ''
  api.nvim_win_set_config(win, centred(width, opts.height or api.nvim_win_text_height(win, {}).all))
  for _, key in ipairs({ 'q', '<Esc>' }) do
    window.map(page.buf, key, 'Close', function()
      self:close()
    end)
  end
  return self
end

---@return boolean
function Sheet:is_open()
  return api.nvim_win_is_valid(self.win)
end

function Sheet:close()
  if self:is_open() then
    api.nvim_win_close(self.win, true)
  end
end

return Sheet

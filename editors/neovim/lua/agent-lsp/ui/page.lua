-- A read-only Markdown buffer made of blocks. A block's row is found by counting
-- back from the end, where nearly all changes fall, so the cost of a change does
-- not grow with the page.
--
-- Its folds are manual because Neovim does not update expression folds while
-- the user is in Insert mode.
local Block = require('agent-lsp.ui.block')
local markdown = require('agent-lsp.ui.markdown')
local window = require('agent-lsp.ui.window')

local api = vim.api
local namespace = api.nvim_create_namespace('agent-lsp.page')

---@class agent.Page
---@field buf integer
---@field blocks agent.Block[] Never empty, and neither is any of them.
local Page = {}
Page.__index = Page

---@type table<integer, agent.Page>
local pages = setmetatable({}, { __mode = 'v' })

---@param filetype string
---@return agent.Page
function Page.new(filetype)
  local self = setmetatable({ buf = window.scratch(filetype), blocks = { Block.new():gap() } }, Page)
  vim.bo[self.buf].undolevels = -1
  vim.bo[self.buf].modifiable = false
  pages[self.buf] = self
  return self
end

---@param row integer Counted from 0.
---@return agent.Block, integer line The row's place among the block's lines.
function Page:at(row)
  local index, top = #self.blocks + 1, api.nvim_buf_line_count(self.buf)
  while top > row and index > 1 do
    index = index - 1
    top = top - #self.blocks[index].lines
  end
  return self.blocks[index], row - top + 1
end

api.nvim_set_decoration_provider(namespace, {
  on_win = function(_, _, buf)
    return pages[buf] ~= nil
  end,
  on_line = function(_, _, buf, row)
    local block, line = pages[buf]:at(row)
    local prose = block.prose[line]
    for _, span in ipairs(prose and markdown.spans(prose) or {}) do
      local indent = #block.lines[line] - #prose.text
      api.nvim_buf_set_extmark(buf, namespace, row, span.from + indent, {
        end_col = span.to + indent,
        hl_group = span.group,
        conceal = not block.whole and span.conceal or nil,
        ephemeral = true,
      })
    end
  end,
})

---@param block agent.Block
---@return integer? index, integer? row Counted from 0.
function Page:find(block)
  local row = api.nvim_buf_line_count(self.buf)
  for index = #self.blocks, 1, -1 do
    row = row - #self.blocks[index].lines
    if self.blocks[index] == block then
      return index, row
    end
  end
end

---@private
---@param index integer Up to one past the last block.
---@return integer
function Page:row(index)
  return self.blocks[index] and select(2, self:find(self.blocks[index])) or api.nvim_buf_line_count(self.buf)
end

---The block under the cursor, if this page is the current buffer.
---@return agent.Block?
function Page:at_cursor()
  return api.nvim_get_current_buf() == self.buf and self:at(vim.fn.line('.') - 1) or nil
end

---@param win integer
---@param blocks agent.Block[]
---@param row integer
local function fold(win, blocks, row)
  for _, block in ipairs(blocks) do
    if block.fold and vim.wo[win].foldmethod == 'manual' then
      vim.fn.win_execute(win, ('%d,%dfold'):format(row + block.fold + 1, row + #block.lines))
    end
    row = row + #block.lines
  end
end

---Sets up a window that has just been given this page.
---@param win integer
function Page:dress(win)
  window.dress(win, { conceallevel = 2, concealcursor = 'nc', foldenable = true, foldtext = '' })
  vim.fn.win_execute(win, 'normal! zE')
  fold(win, self.blocks, 0)
end

---@private
---@param edit fun()
function Page:change(edit)
  vim.bo[self.buf].modifiable = true
  edit()
  vim.bo[self.buf].modifiable = false
end

---@param blocks agent.Block[]
---@return string[] lines, integer plain The number of lines before the first fold.
local function flatten(blocks)
  local lines, plain = {}, math.huge
  for _, block in ipairs(blocks) do
    plain = math.min(plain, block.fold and #lines + block.fold or math.huge)
    vim.list_extend(lines, block.lines)
  end
  return lines, math.min(plain, #lines)
end

---Replaces `count` blocks from `index` on. Leading lines that stay the same are not touched.
---@param index integer
---@param count integer
---@param blocks agent.Block[]
function Page:splice(index, count, blocks)
  local top = self:row(index)
  local old, old_plain = flatten(vim.list_slice(self.blocks, index, index + count - 1))
  local new, new_plain = flatten(blocks)
  local same = 0
  while same < math.min(old_plain, new_plain) and old[same + 1] == new[same + 1] do
    same = same + 1
  end
  api.nvim_buf_clear_namespace(self.buf, namespace, top, top + #old)
  if same < #old or same < #new then
    self:change(function()
      api.nvim_buf_set_lines(self.buf, top + same, top + #old, true, vim.list_slice(new, same + 1))
    end)
  end
  for _ = 1, count do
    table.remove(self.blocks, index)
  end
  local row = top
  for offset, block in ipairs(blocks) do
    table.insert(self.blocks, index + offset - 1, block)
    for _, mark in ipairs(block.marks) do
      local opts = vim.tbl_extend('force', mark.opts, { end_row = mark.opts.end_row and row + mark.opts.end_row })
      api.nvim_buf_set_extmark(self.buf, namespace, row + mark.row, mark.col, opts)
    end
    row = row + #block.lines
  end
  for _, win in ipairs(vim.fn.win_findbuf(self.buf)) do
    fold(win, blocks, top)
  end
end

---@param blocks agent.Block[]
function Page:set(blocks)
  self:splice(1, #self.blocks, blocks)
end

---@param old agent.Block
---@param blocks agent.Block[]
function Page:replace(old, blocks)
  self:splice(assert(self:find(old)), 1, blocks)
end

---Continues a block's last line with text that may hold line ends.
---@param block agent.Block
---@param more string
function Page:append(block, more)
  local lines = vim.split(more, '\n', { plain = true })
  local last, row = block.lines[#block.lines], select(2, self:find(block)) + #block.lines - 1
  self:change(function()
    api.nvim_buf_set_text(self.buf, row, #last, row, #last, lines)
  end)
  block:continue(lines)
end

return Page

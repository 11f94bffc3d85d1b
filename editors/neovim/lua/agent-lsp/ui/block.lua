-- A run of lines with their decorations. Only `markdown` and `quote` let their
-- text be read as markup; everything else shows as written.
local markdown = require('agent-lsp.ui.markdown')
local text = require('agent-lsp.text')

---Longer code is cut, as is a longer line of it, unless it is asked for whole.
local MAX_LINES, MAX_COLUMNS = 200, 1000

local DIFF_GROUPS = { ['+'] = 'AgentAdded', ['-'] = 'AgentRemoved' }

---Text and its highlight group.
---@alias agent.Chunk { [1]: string, [2]: string? }

---@class agent.Block
---@field lines string[]
---@field marks { row: integer, col: integer, opts: vim.api.keyset.set_extmark }[] Rows count from its first line.
---@field prose table<integer, agent.Prose> The lines that end in Markdown.
---@field whole? boolean Its Markdown is coloured, and none of it is concealed.
---@field fold? integer The row, counted from 0, from which it is folded.
---@field data table What it shows, for the actions at the cursor.
local Block = {}
Block.__index = Block

---@param data? table
---@return agent.Block
function Block.new(data)
  return setmetatable({ lines = {}, marks = {}, prose = {}, data = data or {} }, Block)
end

---@private
---@param col integer
---@param opts vim.api.keyset.set_extmark
function Block:mark(col, opts)
  table.insert(self.marks, { row = #self.lines - 1, col = col, opts = opts })
end

---@return agent.Block
function Block:gap()
  table.insert(self.lines, '')
  return self
end

---@param chunks (agent.Chunk|false)[]
---@return agent.Block
function Block:line(chunks)
  local line = ''
  self:gap()
  for _, chunk in ipairs(chunks) do
    if chunk then
      local piece = text.flat(chunk[1])
      if chunk[2] then
        self:mark(#line, { end_col = #line + #piece, hl_group = chunk[2] })
      end
      line = line .. piece
    end
  end
  self.lines[#self.lines] = line
  return self
end

---A line with a sign and text from outside, in one colour.
---@param sign string
---@param message string
---@param group string
---@return agent.Block
function Block:notice(sign, message, group)
  return self:line({ { sign .. ' ', group }, { text.line(message), group } })
end

---A line that lists keys and what they do. A key that the user has removed is left out.
---@param hints { [1]: string|false, [2]: string }[]
---@return agent.Block
function Block:keys(hints)
  local chunks = {}
  for _, hint in ipairs(hints) do
    if hint[1] then
      vim.list_extend(chunks, { { '  ' }, { hint[1], 'AgentKey' }, { ' ' .. hint[2], 'AgentMuted' } })
    end
  end
  return self:line(chunks)
end

---@private
---@param line string
---@param prefix string
function Block:add_prose(line, prefix)
  local row = #self.lines + 1
  self.lines[row], self.prose[row] = prefix .. line, markdown.read(line, self.prose[row - 1])
end

---@param source string
---@return agent.Block
function Block:markdown(source)
  for _, line in ipairs(text.lines(source)) do
    self:add_prose(line, '')
  end
  return self
end

---Continues the last line of Markdown, and adds the other lines after it.
---@param lines string[]
function Block:continue(lines)
  local last = table.remove(self.lines)
  for i, line in ipairs(lines) do
    self:add_prose(i == 1 and last .. line or line, '')
  end
end

---Markdown of which every character shows, since the user wrote it or has to judge it.
---@param source string
---@param bar string The highlight group of the bar at its side.
---@param background? string
---@return agent.Block
function Block:quote(source, bar, background)
  self.whole = true
  for _, line in ipairs(text.lines(source)) do
    self:add_prose(line, '> ')
    self:mark(0, {
      virt_text = { { '▎', bar } },
      virt_text_pos = 'overlay',
      virt_text_repeat_linebreak = true,
      hl_mode = 'combine',
      line_hl_group = background,
    })
  end
  return self
end

---@param lines string[]
---@param opts? { diff?: boolean, group?: string, whole?: boolean }
---@return agent.Block
function Block:code(lines, opts)
  opts = opts or {}
  local shown = vim.list_slice(lines, 1, opts.whole and #lines or MAX_LINES)
  ---@type vim.api.keyset.set_extmark?
  local run
  for _, line in ipairs(shown) do
    local group = opts.diff and (DIFF_GROUPS[line:sub(1, 1)] or 'AgentMuted') or opts.group
    if #line > MAX_COLUMNS and not opts.whole then
      line = line:sub(1, MAX_COLUMNS + vim.str_utf_end(line, MAX_COLUMNS)) .. '…'
    end
    table.insert(self.lines, '  ' .. line)
    if group and not (run and run.hl_group == group) then
      run = { hl_group = group }
      self:mark(2, run)
    end
    if run then
      run.end_row, run.end_col = #self.lines - 1, #line + 2
    end
  end
  if #shown < #lines then
    self:line({ { '  … ' .. text.count(#lines - #shown, 'more line'), 'AgentMuted' } })
  end
  return self
end

---A unified diff's hunks, and chunks that count its added and removed lines.
---@param diff string
---@return string[] lines, agent.Chunk added, agent.Chunk removed
function Block.hunks(diff)
  local lines, counts = {}, { ['+'] = 0, ['-'] = 0 }
  for _, line in ipairs(text.lines(diff:sub((diff:find('%f[^\n%z]@@')) or 1))) do
    local sign = line:sub(1, 1)
    lines[#lines + 1], counts[sign] = line, (counts[sign] or 0) + 1
  end
  return lines, { '  +' .. counts['+'], 'AgentAdded' }, { ' -' .. counts['-'], 'AgentRemoved' }
end

---Folds the last line together with all that is added after it.
---@return agent.Block
function Block:folded()
  self.fold = #self.lines - 1
  return self
end

return Block

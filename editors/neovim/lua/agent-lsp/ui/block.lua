-- A run of Markdown lines with its decorations. Only `markdown` and `quote`
-- let their text be read as markup; everything else shows as written.
local text = require('agent-lsp.text')

---Longer code is cut, as is a longer line of it, unless it is asked for whole.
local MAX_LINES, MAX_COLUMNS = 200, 1000

local DIFF_GROUPS = { ['+'] = 'AgentAdded', ['-'] = 'AgentRemoved' }

---Text, its highlight group, and whether it comes from outside.
---@alias agent.Chunk { [1]: string, [2]: string?, literal: boolean? }

---@class agent.Block
---@field lines string[]
---@field marks { row: integer, col: integer, opts: vim.api.keyset.set_extmark }[]
---@field fold? integer The row, counted from 0, from which it is folded.
---@field data table What it shows, for the actions at the cursor.
local Block = {}
Block.__index = Block

---@param data? table
---@return agent.Block
function Block.new(data)
  return setmetatable({ lines = {}, marks = {}, data = data or {} }, Block)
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
      local piece = chunk.literal and text.line(chunk[1]) or chunk[1]
      if chunk.literal and piece:find('[][*_`~<&\\]') then
        local ticks = text.ticks(piece, 1)
        piece = ticks .. ' ' .. piece .. ' ' .. ticks
        for _, pad in ipairs({ #line + #ticks, #line + #piece - #ticks - 1 }) do
          self:mark(pad, { end_col = pad + 1, conceal = '' })
        end
      end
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
  return self:line({ { sign .. ' ', group }, { message, group, literal = true } })
end

---A line that lists keys and what they do. A key that the user has removed is left out.
---@param hints { [1]: string|false, [2]: string }[]
---@return agent.Block
function Block:keys(hints)
  local chunks = {}
  for _, hint in ipairs(hints) do
    if hint[1] then
      local space = #chunks == 0 and '  ' or '   '
      vim.list_extend(chunks, { { space }, { hint[1], 'AgentKey', literal = true }, { ' ' .. hint[2], 'AgentMuted' } })
    end
  end
  return self:line(chunks)
end

---Markdown, with a fence that it leaves open closed so that it cannot swallow what follows.
---@param source string
---@return agent.Block
function Block:markdown(source)
  local open, indent
  for _, line in ipairs(text.lines(source)) do
    table.insert(self.lines, line)
    local space, fence, rest = line:match('^( ? ? ?)([`~][`~][`~]+)(.*)')
    if fence and not open and not rest:find('`') then
      open, indent = fence, space
    elseif fence and open and vim.startswith(fence, open) and not rest:find('%S') then
      open = nil
    end
  end
  table.insert(self.lines, open and indent .. open or nil)
  return self
end

---@param source string
---@param bar string The highlight group of the bar at its side.
---@param background? string
---@return agent.Block
function Block:quote(source, bar, background)
  for _, line in ipairs(text.lines(source)) do
    table.insert(self.lines, '> ' .. line)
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
---@param opts? { language?: string, group?: string, whole?: boolean }
---@return agent.Block
function Block:code(lines, opts)
  opts = opts or {}
  local shown = vim.list_slice(lines, 1, opts.whole and #lines or MAX_LINES)
  local fence = text.ticks(table.concat(shown, '\n'), 3)
  table.insert(self.lines, fence .. (opts.language or ''))
  for _, line in ipairs(shown) do
    local group = opts.language == 'diff' and (DIFF_GROUPS[line:sub(1, 1)] or 'AgentMuted') or opts.group
    if #line > MAX_COLUMNS and not opts.whole then
      line = line:sub(1, MAX_COLUMNS + vim.str_utf_end(line, MAX_COLUMNS)) .. '…'
    end
    table.insert(self.lines, '  ' .. line)
    if group then
      self:mark(2, { end_col = #line + 2, hl_group = group })
    end
  end
  table.insert(self.lines, fence)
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

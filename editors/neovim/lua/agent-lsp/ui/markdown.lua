-- Colours Markdown a line at a time, as lines come on the screen.
--
-- vim.treesitter.start() would parse the whole buffer again for each streamed
-- piece, which takes over 100 ms in a long thread. Here a line of prose is
-- parsed alone, and fenced code in slices, so the cost follows the screen.
local M = {}

---The lines of code that are parsed together, and the most bytes in one parse.
local SLICE, MAX_BYTES = 60, 6000

---@class agent.Span
---@field from integer
---@field to integer
---@field group string
---@field conceal? string

---@class agent.Fence
---@field ticks string
---@field language? string
---@field lines agent.Prose[]

---One line of Markdown.
---@class agent.Prose
---@field text string
---@field fence? agent.Fence The fence that is open after it.
---@field index? integer Its place among that fence's lines of code.
---@field edge? boolean It opens or closes a fence.
---@field spans? agent.Span[]

---Reads a line. Reading one again after the same previous line replaces it.
---@param line string
---@param previous agent.Prose?
---@return agent.Prose
function M.read(line, previous)
  local fence = previous and previous.fence
  local ticks, rest = line:match('^%s*([`~][`~][`~]+)(.*)')
  if not fence then
    local opens = ticks and not rest:find('`') and { ticks = ticks, language = rest:match('[%w_]+'), lines = {} }
    return { text = line, fence = opens or nil, edge = opens and true }
  end
  local index = (assert(previous).index or 0) + 1
  if ticks and vim.startswith(ticks, fence.ticks) and not rest:find('%S') then
    fence.lines[index] = nil
    return { text = line, edge = true }
  end
  fence.lines[index] = { text = line, fence = fence, index = index }
  return fence.lines[index]
end

---Adds to each line the spans that a language's highlight query gives it.
---@param lines agent.Prose[]
---@param language string
local function parse(lines, language)
  local texts = {}
  for i, line in ipairs(lines) do
    texts[i], line.spans = line.text, {}
  end
  local source = table.concat(texts, '\n')
  -- A language with no working parser stays plain.
  local known, query = pcall(vim.treesitter.query.get, language, 'highlights')
  if not (known and query) or #source > MAX_BYTES then
    return
  end
  local parser = vim.treesitter.get_string_parser(source, language, { injections = { [language] = '' } })
  for id, node, metadata in query:iter_captures(assert(parser:parse())[1]:root(), source) do
    local name = query.captures[id]
    local first, from, last, to = node:range()
    local conceal = metadata.conceal or metadata[id] and metadata[id].conceal
    for row = first, name:find('^_') and -1 or math.min(last, #lines - 1) do
      table.insert(lines[row + 1].spans, {
        from = row == first and from or 0,
        to = row == last and to or #texts[row + 1],
        group = '@' .. name .. '.' .. language,
        conceal = language == 'markdown_inline' and conceal or nil,
      })
    end
  end
  -- Lua does not see a parser's memory. Left alone, it frees hundreds at once, in a pause of 20 ms.
  collectgarbage('step', 200)
end

---@param line agent.Prose
local function parse_code(line)
  local name, first = line.fence.language or 'text', line.index - (line.index - 1) % SLICE
  local filetype = vim.filetype.match({ filename = 'code.' .. name }) or name:lower()
  local language = vim.treesitter.language.get_lang(filetype) or filetype
  parse(vim.list_slice(line.fence.lines, first, first + SLICE - 1), language)
end

---@param line agent.Prose
local function parse_prose(line)
  line.spans = {}
  if line.text:find('[*_`~[]') then
    parse({ line }, 'markdown_inline')
  end
  local hashes, bullet = line.text:match('^(#+) '), line.text:match('^%s*[-*+>] ') or line.text:match('^%s*%d+[.)] ')
  if hashes then
    table.insert(line.spans, { from = 0, to = #line.text, group = '@markup.heading.' .. #hashes .. '.markdown' })
  elseif bullet then
    table.insert(line.spans, { from = 0, to = #bullet, group = '@markup.list.markdown' })
  end
end

---@param line agent.Prose
---@return agent.Span[]
function M.spans(line)
  if line.edge then
    return {
      { from = 0, to = #line.text, group = 'AgentMuted' },
      { from = #line.text:match('^%s*'), to = #line.text:match('^%s*[`~]+'), group = 'AgentMuted', conceal = '' },
    }
  elseif not line.spans then
    (line.index and parse_code or parse_prose)(line)
  end
  return line.spans
end

return M
